#pragma once

#include <vector>

#include "solve/amg/options.hpp"
#include "solve/amg/smoothers/smoother.hpp"

namespace linden {

/// Steps x += weight d (b - A x) of the two Jacobi smoothers, before and again after a coarse correction.
inline constexpr int default_jacobi_sweeps = 2;

/// The weight if d holds the rows' inverse l1 norms. No eigenvalue of d A then exceeds 1, so any weight below
/// 2 converges.
inline constexpr double l1_jacobi_weight = 1.5;

/// The weights that make the steps the Chebyshev polynomial for eigenvalues of d A up to `bound`.
std::vector<double> chebyshev_weights(int degree, double bound);

/// The option `sweeps`. But on a level that is next to free, more bring the V-cycle closer to a two-grid
/// method.
int sweeps_on_level(const MultigridOptions& options, Offset nonzeros, Offset finest_nonzeros);

// With no `sweeps`, these take the default.

template <class T>
std::unique_ptr<Smoother<T>> make_chebyshev_smoother(Array<const T> inverse_diagonal, int sweeps,
                                                     double bound);
template <class T>
std::unique_ptr<Smoother<T>> make_l1_jacobi_smoother(Array<const T> inverse_l1_norms, int sweeps);

}  // namespace linden
