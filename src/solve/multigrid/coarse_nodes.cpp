#include "solve/multigrid/coarse_nodes.hpp"

#include <numeric>

#include "comm/where.hpp"
#include "core/parallel.hpp"

namespace linden {
namespace {

/// Below this many nodes, a rank would spend more on messages than on its rows.
constexpr GlobalIndex fewest_per_rank = 500;

/// The first rank of each group takes the group's nodes, so their global numbers stay as they are.
Layout gathered(const Layout& spread, GlobalIndex most_on_one_rank) {
  const int ranks = comm_of(spread).size(), rank = comm_of(spread).rank();
  int group = 1;
  while (group < ranks &&
         (spread.global() <= most_on_one_rank || spread.global() * group < fewest_per_rank * ranks))
    group *= 2;
  if (group == 1) return spread;
  const GlobalIndex owned =
      rank % group == 0 ? spread.starts()[std::min(rank + group, ranks)] - spread.first() : 0;
  return layout_on(executor_of(spread), comm_of(spread), static_cast<LocalIndex>(owned));
}

std::shared_ptr<const Halo> halo_of(const Layout& layout, const HostVector<GlobalIndex>& indices) {
  std::vector<GlobalIndex> wanted;
  if (comm_of(layout).size() > 1) {
    std::copy_if(indices.begin(), indices.end(), std::back_inserter(wanted),
                 [&](GlobalIndex index) { return index >= 0 && !layout.owns(index); });
  }
  return make_halo(layout, std::move(wanted));
}

}  // namespace

CoarseNodes number_coarse_nodes(HostVector<GlobalIndex> roots, const Halo& fine,
                                GlobalIndex most_on_one_rank) {
  const Layout& layout = fine.layout();
  const LocalIndex nodes = layout.owned();
  roots.resize(nodes);
  const std::shared_ptr<const Halo> root_halo = halo_of(layout, roots);
  HostVector<LocalIndex> numbers(root_halo->extent());
  LocalIndex count = 0;
  for (LocalIndex i = 0; i < nodes; ++i) {
    numbers[i] = count;
    count += roots[i] == layout.first() + i;
  }
  root_halo->spread(numbers);
  const Layout spread = layout_on(executor_of(layout), comm_of(layout), count);
  parallel_for(nodes, [&](LocalIndex i) {
    if (roots[i] < 0) return;
    const GlobalIndex first =
        layout.owns(roots[i]) ? spread.first() : spread.starts()[layout.owner(roots[i])];
    roots[i] = first + numbers[root_halo->local(roots[i])];
  });
  roots.resize(fine.extent());
  fine.spread(roots);

  CoarseNodes coarse{std::move(numbers), halo_of(gathered(spread, most_on_one_rank), roots)};
  coarse.of.resize(fine.extent());
  parallel_for(fine.extent(), [&](LocalIndex i) {
    coarse.of[i] = roots[i] < 0 ? CoarseNodes::none : coarse.halo->local(roots[i]);
  });
  return coarse;
}

std::shared_ptr<const Halo> unknowns_of(const std::shared_ptr<const Halo>& nodes, int size) {
  if (size == 1) return nodes;
  std::vector<GlobalIndex> ghosts;
  for (const GlobalIndex node : nodes->ghosts()) {
    for (int i = 0; i < size; ++i) ghosts.push_back(node * size + i);
  }
  const Layout& layout = nodes->layout();
  return std::make_shared<const Halo>(layout_on(executor_of(layout), comm_of(layout), layout.owned() * size),
                                      std::move(ghosts));
}

}  // namespace linden
