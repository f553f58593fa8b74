#pragma once

// A coarse matrix for smoothed aggregation that costs a fraction of the Galerkin product, and a solve a step
// or two more. With the tentative prolongator Q and the spectral radius ρ of D⁻¹A, the Galerkin product is
// Q' A (1 - ω D⁻¹A)² Q. This is a multiple of Q' A (1 - D⁻¹A / ρ) Q, which is as definite as A, has the same
// null space, and is sparser. It follows from the prolongator alone, with no pass over A.

#include "solve/amg/coarsening/coarse_nodes.hpp"
#include "solve/amg/coarsening/strength.hpp"
#include "sparse/spgemm.hpp"

namespace linden {

/// Whether the Galerkin product is dear, as it is in three dimensions, and the prolongator needs no filter,
/// as it would for anisotropy. From a sample of the rows. Collective.
bool suits_non_galerkin(const Strength& strength, const CoarseNodes& aggregates);

/// P is (1 - `omega` D⁻¹A) Q for a Hermitian A, unfiltered, and `radius` is at least ρ. Collective.
template <class T>
GalerkinProduct<T> non_galerkin_product(const GhostedCsr<T>& P, std::span<const T> diagonal,
                                        const CoarseNodes& aggregates, double omega, double radius);

}  // namespace linden
