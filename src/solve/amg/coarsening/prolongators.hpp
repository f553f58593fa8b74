#pragma once

// Prolongators, which interpolate from a coarse level to a fine one. All are collective.

#include "solve/amg/coarsening/coarse_nodes.hpp"
#include "solve/amg/coarsening/strength.hpp"
#include "solve/interface/system_data.hpp"

namespace linden {

/// Piecewise constant: a column for each aggregate, with ones in its rows.
template <class T>
GhostedCsr<T> tentative_prolongator(const Layout& fine, const CoarseNodes& aggregates);

/// The tentative prolongator after one Jacobi step, damped by `omega`. With a `filter`, the step takes only
/// A's strong couplings, and lumps the rest onto the diagonal.
template <class T>
GhostedCsr<T> smoothed_prolongator(const GhostedCsr<T>& A, std::span<const T> diagonal,
                                   const Strength* filter, const CoarseNodes& aggregates, double omega);

/// The near-null space `modes`, made orthonormal on each aggregate, after one damped Jacobi step. `modes`
/// become the coarse level's near-null space.
template <class T>
GhostedCsr<T> smoothed_block_prolongator(const GhostedCsr<T>& A, std::span<const T> diagonal,
                                         const CoarseNodes& aggregates, double omega,
                                         NearNullSpace<T>& modes);

/// The PMIS splitting: a coarse node gets its own global index, and a fine one -1 (De Sterck,
/// Yang and Heys 2006).
HostVector<GlobalIndex> split_pmis(const Strength& strength);

/// Extended+i interpolation, in its matrix-product form (Li, Sjögreen and Yang 2021), cut to the
/// `most_entries` largest in each row.
template <class T>
GhostedCsr<T> extended_interpolation(const GhostedCsr<T>& A, const Strength& strength,
                                     const CoarseNodes& coarse, int most_entries);

}  // namespace linden
