#pragma once

#include "solve/amg/options.hpp"
#include "solve/interface/system_data.hpp"

namespace linden {

/// The near-null space that smoothed aggregation starts from.
template <class T>
struct FinestModes {
  NearNullSpace<T> modes;  ///< With no vectors for a scalar problem, where the constant is implied.
  bool recovered = false;  ///< They are rigid-body modes that were found from the entries.
};

/// The system's own; or else for nodes of several unknowns, the rigid-body modes if the entries show them,
/// and otherwise a constant in each unknown. They vanish at the unknowns that are fixed. Collective.
template <class T>
FinestModes<T> finest_modes(const LinearSystem<T>& system, const MultigridOptions& options);

}  // namespace linden
