#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solve/choice/cost_model.hpp"
#include "solve/config/options.hpp"

namespace linden {

/// A method and a preconditioner to try.
struct Candidate {
  Json method, preconditioner;
  std::string reason;        ///< Why it was picked; empty if the options named it.
  int stagnation_limit = 0;  ///< See Monitor::Limits.
  double bytes = 0;          ///< Roughly what its set-up needs, over all ranks.
  double step_seconds = 0;   ///< Of one iteration, by the CostModel; 0 if it was not priced.
  double seconds = 0;        ///< Of the set-up and all the solves, likewise.
  double iterations = 0;     ///< Likewise.
  bool needs_definite = false;
  /// For a sparse direct solver that `auto` picked: it is passed over if it would take longer.
  std::optional<double> most_seconds;
  bool by_parts = false;  ///< It is for disconnected parts of different kinds, should there be any.

  bool is_iteration() const { return !most_seconds && !by_parts; }
  std::string name() const { return type_of(method) + " + " + type_of(preconditioner); }
};

/// Up to here a direct solver takes less time than recognising the structure would.
inline constexpr GlobalIndex most_rows_without_a_choice = 1000;

Candidate direct_candidate(std::string reason, double most_seconds);

/// The method for a preconditioner with parts in single precision, whose rounding would make plain GMRES
/// stall.
Json flexible_gmres(GlobalIndex rows);

/// What to try, in order, for whatever `options` leaves to "auto". There is at least one. `traits` are those
/// of the preconditioner, if the options name one.
std::vector<Candidate> list_candidates(const Structure& structure, const CostModel& costs,
                                       const SolverOptions& options, const Traits& traits);

}  // namespace linden
