#include "solve/choice/unlike_parts.hpp"

#include <fmt/format.h>

#include "solve/block/border.hpp"
#include "solve/block/disconnected_parts.hpp"
#include "solve/choice/budget.hpp"

namespace linden {
namespace {

/// Each large part is a group, and the small ones together are one more.
std::size_t count_groups(const std::vector<GlobalIndex>& sizes, GlobalIndex rows) {
  constexpr GlobalIndex most_large_parts = 16;
  const auto large = std::ranges::count_if(sizes, [&](GlobalIndex size) {
    return size > most_rows_without_a_choice && most_large_parts * size >= rows;
  });
  return std::min(static_cast<std::size_t>(large) + 1, sizes.size());
}

/// A group of disconnected parts, as a system of its own.
template <class T>
struct Part {
  Part(LinearSystem<T> own, const SolverOptions& options)
      : system(std::move(own)),
        structure(structure_of(system)),
        costs(system.layout(), structure, options.solves),
        candidates(list_candidates(structure, costs, options, built_in_traits(/*symmetric=*/true))) {}

  static Structure structure_of(LinearSystem<T>& part) {
    const MatrixProperties properties = properties_of(part);
    part.set_block_size(agree_on_block_size(part.matrix(), properties, 0));
    return part.layout().global() > most_rows_without_a_choice ? recognise_structure(part, properties)
                                                               : plain_structure(part, properties);
  }

  const Candidate& choose() {
    if (!chosen) {
      CandidateBudget<T> budget(costs, structure.has_even_nodes() ? structure.block_size : 1);
      chosen = budget.first_allowed(candidates, 0, system);
    }
    return candidates[*chosen];
  }

  LinearSystem<T> system;
  Structure structure;
  CostModel costs;
  std::vector<Candidate> candidates;
  std::optional<std::size_t> chosen;
};

/// Its method is the cheapest that suits every part.
template <class T>
Candidate joint_candidate(std::vector<Part<T>>& parts, const Structure& whole) {
  Candidate joint{.needs_definite = whole.may_be_definite(), .by_parts = true};
  bool short_recurrence = true, all_direct = true;
  Json blocks = Json::array();
  std::vector<std::string> choices;
  for (Part<T>& part : parts) {
    const Candidate& chosen = part.choose();
    blocks.append(chosen.preconditioner);
    choices.push_back(fmt::format("{} for {} rows that are {}", type_of(chosen.preconditioner),
                                  part.system.layout().global(), part.structure.description()));
    const bool direct = !chosen.is_iteration();
    all_direct &= direct;
    joint.needs_definite &= direct ? part.structure.may_be_definite() : chosen.needs_definite;
    short_recurrence &= direct || chosen.needs_definite || type_of(chosen.method) == "bicgstab";
    // One Krylov polynomial serves all the parts, and needs at most the sum of their degrees.
    joint.stagnation_limit += chosen.stagnation_limit;
    joint.step_seconds += chosen.step_seconds;
    joint.bytes += chosen.bytes;
  }
  joint.method = joint.needs_definite ? "cg"
                 : short_recurrence   ? "bicgstab"
                                      : flexible_gmres(whole.properties.rows);
  joint.preconditioner = Json::object({{"type", "parts"}, {"blocks", blocks}});
  joint.reason =
      fmt::format("the matrix has disconnected parts of different kinds: {}", fmt::join(choices, "; "));
  if (all_direct) {
    joint.method = "gmres";
    joint.preconditioner = "lu";
  }
  return joint;
}

}  // namespace

template <class T>
std::optional<Candidate> candidate_for_parts(const LinearSystem<T>& system, const Structure& whole,
                                             const Candidate& iteration, bool has_failed,
                                             const SolverOptions& options) {
  // Hints and a preconditioning matrix describe the system as a whole.
  const SystemData<T>& data = data_of(system);
  if (!data.A || data.P || data.points || data.near_null_space || data.nodes.component ||
      !data.auxiliary.empty())
    return std::nullopt;
  const DisconnectedParts disconnected(system.matrix());
  const std::size_t count = count_groups(disconnected.sizes(), system.layout().global());
  if (count < 2) return std::nullopt;

  std::vector<Part<T>> parts;
  for (const Redistribution& rows : disconnected.groups(count)) {
    std::vector<Candidate>& own = parts.emplace_back(core_system(system, rows), options).candidates;
    // Any part may be why it failed, so each gets the direct solver if that costs no more than such a try.
    if (has_failed) own.insert(own.begin(), direct_candidate("", iteration.seconds));
  }
  // Until then, it is not worth pricing a direct solver for parts that the whole's iteration suits.
  const auto is_served = [&](Part<T>& part) {
    const Candidate& own =
        has_failed ? part.choose() : *std::ranges::find_if(part.candidates, &Candidate::is_iteration);
    return own.name() == iteration.name() && own.preconditioner.dump() == iteration.preconditioner.dump() &&
           part.structure.block_size == whole.block_size;
  };
  if (std::ranges::all_of(parts, is_served)) return std::nullopt;
  return joint_candidate(parts, whole);
}

#define INSTANTIATE(T)                                                                            \
  template std::optional<Candidate> candidate_for_parts(const LinearSystem<T>&, const Structure&, \
                                                        const Candidate&, bool, const SolverOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
