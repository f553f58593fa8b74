#pragma once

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

  std::string name() const { return type_of(method) + " + " + type_of(preconditioner); }
};

/// What to try, in order, for whatever `options` leaves to "auto". There is at least one.
std::vector<Plan> make_plans(const Profile& profile, const SolverOptions& options);

}  // namespace linden
