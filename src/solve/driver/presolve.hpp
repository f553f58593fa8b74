#pragma once

// Changes to a matrix that regain the symmetry that its assembly hid. Every function is collective.

#include <optional>

#include "sparse/properties.hpp"

namespace linden {

/// A matrix in which the rows that only fix an unknown have lost their columns too. Where those unknowns have
/// their values, it has the same residuals and corrections as the matrix that it came from.
template <class T>
struct Decoupled {
  Matrix<T> A;
  MatrixProperties properties;
  std::vector<LocalIndex> fixed_rows;  ///< This rank's.
};

/// Nothing unless that may make A symmetric. The pattern stays, so nodes keep their blocks.
template <class T>
std::optional<Decoupled<T>> decouple_fixed_rows(const Matrix<T>& A, const MatrixProperties& properties);

/// A matrix in which some rows are negated.
template <class T>
struct Resigned {
  Matrix<T> A;
  MatrixProperties properties;
  HostVector<double> signs;  ///< Of this rank's rows.
};

/// Nothing unless that makes A Hermitian, or its diagonal of one sign and its couplings more alike.
template <class T>
std::optional<Resigned<T>> restore_row_signs(const Matrix<T>& A, const MatrixProperties& properties);

}  // namespace linden
