#pragma once

#include "solve/system.hpp"

namespace linden {

/// A number that the eigenvalues of D⁻¹A are unlikely to exceed in size, where `inverse` is this
/// rank's part of D⁻¹. It is Gershgorin's bound or, for a Hermitian matrix whose diagonal has one
/// sign, a Lanczos estimate with a margin if that is less. Collective.
template <class T>
double spectral_bound(const System<T>& system, std::span<const T> inverse, int steps = 10);

}  // namespace linden
