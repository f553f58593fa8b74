#pragma once

#include "linden/matrix.hpp"

namespace linden {

/// In a finite-volume Jacobian, a flux depends on the pressures of both its cells, but on a transported
/// quantity only in the upwind one.
struct PressurePlace {
  int place;        ///< Of the unknown whose couplings are the most nearly two-sided.
  bool stands_out;  ///< Its couplings are two-sided, and those of all others are upwind.
};

/// From a sample of the cells, each of `size` consecutive unknowns. Collective.
template <class T>
PressurePlace find_pressure(const Matrix<T>& A, int size);

}  // namespace linden
