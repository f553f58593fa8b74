#pragma once

#include <vector>

namespace linden {

/// Steps x += weight d (b - A x) of the two Jacobi smoothers, before and again after a coarse correction.
inline constexpr int default_jacobi_sweeps = 2;

/// The weight if d holds the rows' inverse l1 norms. No eigenvalue of d A then exceeds 1, so any weight below
/// 2 converges.
inline constexpr double l1_jacobi_weight = 1.5;

/// The weights that make the steps the Chebyshev polynomial for eigenvalues of d A up to `bound`.
std::vector<double> chebyshev_weights(int degree, double bound);

}  // namespace linden
