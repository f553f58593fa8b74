#pragma once

#include "solve/choice/budget.hpp"
#include "solve/driver/prepared_system.hpp"

namespace linden {

/// What `auto` makes of a system. Collective.
template <class T>
struct Plan {
  Plan(const PreparedSystem<T>& system, const SolverOptions& options, const Traits& traits);

  /// The first candidate from `index` on that the budget allows; the last always is.
  std::size_t next(std::size_t index, const PreparedSystem<T>& system);

  Structure structure;
  CostModel costs;
  std::vector<Candidate> candidates;
  CandidateBudget<T> budget;
};

}  // namespace linden
