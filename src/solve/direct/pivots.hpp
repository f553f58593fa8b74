#pragma once

#include "linden/factorization.hpp"
#include "solve/direct/factors.hpp"

namespace linden::direct {

/// What an elimination came to.
struct PivotStatistics : PivotCounts {
  double smallest = 0;  ///< The least size of a pivot, or NaN if one is not finite.
  Inertia inertia;      ///< Of the pivots' real parts. `certain` is not judged.
};

template <class S>
PivotStatistics pivot_statistics(const Factors<S>& factors);

template <class S>
LogDeterminant log_determinant(const Factors<S>& factors);

/// 1 for an even permutation, and -1 for an odd one.
int permutation_sign(HostVector<LocalIndex> perm);

}  // namespace linden::direct
