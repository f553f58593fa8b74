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

}  // namespace linden
