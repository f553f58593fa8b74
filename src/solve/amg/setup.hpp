#pragma once

#include "linden/preconditioner.hpp"
#include "solve/amg/coarsening/coarsening.hpp"
#include "solve/amg/cycle.hpp"

namespace linden {

/// Whether the entries, the vectors that they lead to, and their differences fit a float.
inline bool suits_single_precision(const MatrixProperties& properties) {
  return properties.smallest_row > 1e-18 && properties.largest_row < 1e18;
}

struct OnDevice {};

/// What a set-up in T's precision builds, for a cycle in W's.
template <class T, class W>
struct MultigridSetup {
  /// Ranks with no rows of a coarse level leave its communicator, unless told to `keep_all_ranks`.
  /// Collective.
  MultigridSetup(const LinearSystem<T>& system, const MultigridOptions& options, Coarsening<T>& method,
                 bool keep_all_ranks = false);
  /// If `device::sets_multigrid_up`.
  MultigridSetup(const LinearSystem<T>& system, const MultigridOptions& options, OnDevice tag)
    requires(!is_complex<T>);
  /// Gives the finest level, which has a smoother, the system's new values. Collective.
  void refresh_finest(const LinearSystem<T>& system, const MultigridOptions& options);

  std::string coarsening;  ///< Its summary.
  /// For each level, the preconditioner that is its smoother or its coarse solver, or null.
  std::vector<std::shared_ptr<Preconditioner<T>>> nested;
  std::vector<Traits> coarse_traits;  ///< Of those below the finest level, on whichever ranks.
  std::optional<Hierarchy<W>> hierarchy;
};

}  // namespace linden
