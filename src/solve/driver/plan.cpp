#include "solve/driver/plan.hpp"

namespace linden {

template <class T>
Plan<T>::Plan(const PreparedSystem<T>& system, const SolverOptions& options, const Traits& traits)
    : structure(is_auto(options.preconditioner) && system.layout().global() > most_rows_without_a_choice
                    ? recognise_structure(system.by_nodes(), system.properties())
                    : plain_structure(system.unordered(), system.properties())),
      costs(system.layout(), structure, options.solves),
      candidates(list_candidates(structure, costs, options, traits)),
      budget(costs, data_of(system.unordered()).nodes.component || !structure.has_even_nodes()
                        ? 1
                        : structure.block_size) {}

template <class T>
std::size_t Plan<T>::next(std::size_t index, const PreparedSystem<T>& system) {
  while (index + 1 < candidates.size() && !budget.allows(candidates[index], system.unordered())) ++index;
  return index;
}

#define INSTANTIATE(T) template struct Plan<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
