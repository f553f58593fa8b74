#pragma once

#include <limits>
#include <string>
#include <vector>

#include "solve/config.hpp"
#include "sparse/profile.hpp"

namespace linden {

/// One way to attack a system.
struct Plan {
  Json method, preconditioner;  ///< With every option filled in.
  std::string reason;           ///< Why it was picked; empty if the options named it.
  int patience = 0;             ///< See Monitor::Limits.
  double bytes = 0;             ///< Roughly what its set-up needs, over all ranks.
  /// A direct solver is passed over if it would take more operations than this.
  double most_flops = std::numeric_limits<double>::infinity();

  std::string name() const { return type_of(method) + " + " + type_of(preconditioner); }
  bool is_direct() const { return type_of(preconditioner) == "lu"; }
};

/// What to try, in order, for whatever `options` leaves to "auto". There is at least one.
/// `in_blocks` says that several unknowns share each node.
std::vector<Plan> make_plans(const Profile& profile, bool in_blocks, const SolverOptions& options);

}  // namespace linden
