#pragma once

#include "solve/multigrid/coarsener.hpp"
#include "solve/multigrid/cycle.hpp"

namespace linden {

/// Whether the entries, the vectors that they lead to, and their differences fit a float.
inline bool suits_single_precision(const Profile& profile) {
  return profile.smallest_row > 1e-18 && profile.largest_row < 1e18;
}

/// Builds the levels in T's precision and stores them in W's. Collective.
template <class W, class T>
std::vector<Level<W>> build_levels(const System<T>& system, Coarsener<T>& coarsener,
                                   const MultigridOptions& options);

/// Gives the finest level, which is not solved directly, the system's new values. Collective.
template <class W, class T>
void refresh_finest(const System<T>& system, const MultigridOptions& options, Level<W>& finest);

}  // namespace linden
