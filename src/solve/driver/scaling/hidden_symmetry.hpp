#pragma once

// Matrices that are Hermitian, or complex symmetric, but for a scaling of their rows and columns.

#include <optional>

#include "sparse/matrix_data.hpp"

namespace linden {

/// False if a few of this rank's rows already show that no scaling makes the matrix so.
template <class T>
bool may_hide_symmetry(const Csr<T>& A);

struct Symmetrizer {
  HostVector<double> exponents;  ///< Row i times 2 to this power is such a matrix's.
  double largest_jump = 0;       ///< Between the exponents of two coupled rows, on any rank.
};

/// Nothing if there is none. Collective.
template <class T>
std::optional<Symmetrizer> find_symmetrizer(const Matrix<T>& matrix);

}  // namespace linden
