#pragma once

// What a reader finds in a file, and how that becomes a matrix or a vector.

#include <string>
#include <variant>

#include "io/request.hpp"
#include "sparse/assemble.hpp"

namespace linden::io {

using Complex = std::complex<double>;

/// Files hold real or complex numbers; single precision comes by conversion.
template <template <class> class Holder>
using RealOrComplex = std::variant<Holder<double>, Holder<Complex>>;
using AnyMatrix = RealOrComplex<Matrix>;

/// The entry across the diagonal.
template <class T>
T twin_of(T value, Symmetry symmetry) {
  return symmetry == Symmetry::skew ? -value : symmetry == Symmetry::hermitian ? conjugate(value) : value;
}

/// A table of numbers as a file stores it: finite, within range, on any rank and in any order.
struct Entries {
  std::string origin;  ///< Where its size is written, such as "a.mtx:2".
  GlobalIndex rows = 0, columns = 0;
  Symmetry symmetry = Symmetry::general;
  bool dense = false;  ///< Every place is listed, so a zero is not an entry of a sparse matrix.
  std::variant<Triplets<double>, Triplets<Complex>> triplets;

  bool is_complex() const { return triplets.index() == 1; }
};

/// Distributes the rows so that the ranks get about equal nonzeros. Collective.
AnyMatrix to_matrix(Entries entries, Request& request);

/// A single row counts as a column. Collective.
template <class T>
Vector<T> to_vector(const Layout& layout, Entries entries);

/// The result shares the sparsity pattern. `name` names the matrix if a value does not fit T. Collective.
template <class T>
Matrix<T> to_scalar(const AnyMatrix& A, std::string_view name);

/// For a reader that makes rows itself: the layout of the columns. Collective.
Layout column_layout(const Layout& rows, GlobalIndex columns);

/// Why `value` cannot be on the diagonal of a matrix with this symmetry; null if it can.
const char* diagonal_fault(Complex value, Symmetry symmetry);

/// Refuses a size that is empty, or more than the ranks can hold with `entries` entries. Collective.
void require_sensible_size(const Communicator& comm, std::string_view origin, GlobalIndex rows,
                           GlobalIndex columns, double entries = 0);
/// The same, for a size that triplets must be able to index.
void require_triplet_size(const Communicator& comm, std::string_view origin, GlobalIndex rows,
                          GlobalIndex columns, double entries = 0);

}  // namespace linden::io
