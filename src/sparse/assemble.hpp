#pragma once

#include "sparse/matrix_data.hpp"

namespace linden {

/// Half as wide as a GlobalIndex, because triplets are the peak of a reader's memory.
using TripletIndex = std::uint32_t;

template <class T>
struct Triplet {
  TripletIndex row, column;
  T value;
};

/// Entries in any order. They come in batches so that each can be freed once it has been used.
template <class T>
using Triplets = std::vector<HostVector<Triplet<T>>>;

/// Sorts each row and sums its repeated entries, in the order given.
template <class T>
void sort_and_merge(GlobalRows<T>& rows);

/// This rank's rows, sorted and merged, from entries that any rank may hold. Collective.
template <class T>
GlobalRows<T> assemble_rows(const Layout& layout, Triplets<T> triplets);

/// The same as a matrix. On one rank it never holds the columns in 64 bits. Collective.
template <class T>
Matrix<T> assemble_matrix(const Layout& rows, const Layout& columns, Triplets<T> triplets);

/// Finite entries can overflow when repeated ones are merged. Collective.
template <class T>
void require_finite_sums(const Matrix<T>& A, std::string_view origin);

}  // namespace linden
