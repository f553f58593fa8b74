#pragma once

#include "solve/interface/stored_matrix.hpp"

namespace linden {

/// A number that the eigenvalues of D⁻¹A are unlikely to exceed in size, where `inverse` is this
/// rank's part of D⁻¹. It is Gershgorin's bound or, for a Hermitian matrix whose diagonal has one
/// sign, a Lanczos estimate with a margin if that is less. Collective.
template <class T>
double spectral_bound(const StoredMatrix<T>& A, std::span<const T> inverse, int steps = 10);

/// The Lanczos part alone, for such a matrix: `bound`, or the estimate with its margin if that is less.
template <class T>
double tighten_bound(double bound, const Operator<T>& A, const Layout& layout, std::span<const T> inverse,
                     int steps = 10);

/// The same from D⁻¹ in the executor's memory, and a residual to start from.
template <class T>
double tighten_bound(double bound, const Operator<T>& A, const Array<const T>& d, Vector<T> r, int steps);

/// Enough for a level of multigrid, whose smoother has a margin.
inline constexpr int lanczos_steps_for_a_level = 8;

}  // namespace linden
