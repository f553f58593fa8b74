#pragma once

// The ways to get from a coarse level to a fine one. All are collective.

#include "solve/multigrid/coarse_nodes.hpp"
#include "solve/multigrid/strength.hpp"
#include "solve/system.hpp"

namespace linden {

/// One on each aggregate.
template <class T>
Joined<T> piecewise_constant(const Layout& fine, const CoarseNodes& aggregates);

/// The same after one step of Jacobi's method, damped by `omega`, along the strong couplings only.
template <class T>
Joined<T> smoothed_constant(const Joined<T>& A, const Strength& strength, const CoarseNodes& aggregates,
                            double omega);

/// The modes, made orthonormal on each aggregate, after one damped Jacobi step. `modes` are
/// replaced by the coarse level's.
template <class T>
Joined<T> smoothed_modes(const Joined<T>& A, std::span<const T> diagonal, const CoarseNodes& aggregates,
                         double omega, NearNullSpace<T>& modes);

/// Each coarse node of a PMIS splitting has its own global index, and the others -1 (De Sterck,
/// Yang and Heys 2006).
HostVector<GlobalIndex> split_pmis(const Strength& strength);

/// Extended+i interpolation, in its matrix-product form (Li, Sjögreen and Yang 2021), cut to the
/// `most_entries` largest in each row.
template <class T>
Joined<T> extended_interpolation(const Joined<T>& A, const Strength& strength, const CoarseNodes& coarse,
                                 int most_entries);

}  // namespace linden
