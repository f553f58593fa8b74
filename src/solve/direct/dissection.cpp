#include "solve/direct/dissection.hpp"

#include <array>
#include <numeric>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "solve/direct/metis_graph.hpp"

namespace linden {
namespace {

constexpr LocalIndex none = -1;

HostVector<LocalIndex> nested_dissection(MetisGraph& graph) {
  idx_t size = graph.size();
  HostVector<idx_t> order(size), place(size);
  std::iota(order.begin(), order.end(), 0);
  if (!graph.neighbours.empty()) {
    std::array<idx_t, METIS_NOPTIONS> options{};
    METIS_SetDefaultOptions(options.data());
    options[METIS_OPTION_PFACTOR] = 400;  // Rows 40 times as long as the mean go last.
    const std::lock_guard lock(metis_mutex());
    if (METIS_NodeND(&size, graph.offsets.data(), graph.neighbours.data(), nullptr, options.data(),
                     order.data(), place.data()) != METIS_OK)
      fail<ResourceError>("METIS could not order {} rows; it probably ran out of memory", size);
  }
  return {order.begin(), order.end()};
}

/// Each step's parent in the elimination tree (Liu 1990).
HostVector<LocalIndex> elimination_tree(const MetisGraph& graph, std::span<const LocalIndex> order) {
  const HostVector<LocalIndex> place = invert(order);
  HostVector<LocalIndex> parent = filled(graph.size(), none), ancestor = parent;
  for (LocalIndex k = 0; k < graph.size(); ++k) {
    for (const idx_t neighbour : graph[order[k]]) {
      for (LocalIndex i = place[neighbour]; i != none && i < k; i = std::exchange(ancestor[i], k)) {
        if (ancestor[i] == none) parent[i] = k;
      }
    }
  }
  return parent;
}

/// A tree whose subtrees are consecutive, each ending in its root.
struct Postorder {
  Postorder(std::span<const LocalIndex> given_order, std::span<const LocalIndex> given_parent);

  HostVector<LocalIndex> order, parent;
  HostVector<LocalIndex> first;  ///< Where each step's subtree starts.
};

Postorder::Postorder(std::span<const LocalIndex> given_order, std::span<const LocalIndex> given_parent)
    : order(given_order.size()), parent(order.size()), first(order.size()) {
  const auto n = static_cast<LocalIndex>(order.size());
  HostVector<LocalIndex> weight = filled<LocalIndex>(n, 1), place(n), room_end(n);
  for (LocalIndex k = 0; k < n; ++k) {
    if (given_parent[k] != none) weight[given_parent[k]] += weight[k];
  }
  LocalIndex forest_end = n;
  for (LocalIndex k = n - 1; k >= 0; --k) {
    const LocalIndex up = given_parent[k];
    LocalIndex& end = up == none ? forest_end : room_end[up];
    const LocalIndex at = place[k] = room_end[k] = end - 1;
    first[at] = end -= weight[k];
    order[at] = given_order[k];
    parent[at] = up == none ? none : place[up];
  }
}

/// The entries in each column of the Cholesky factor, in nearly linear time (Gilbert, Ng and Peyton
/// 1994). Row i of the factor is a subtree: it adds one at each of its leaves, and takes one away
/// where the paths from two leaves meet and above its root.
HostVector<LocalIndex> column_counts(const MetisGraph& graph, const Postorder& tree) {
  const LocalIndex n = graph.size();
  const HostVector<LocalIndex> place = invert(tree.order);
  HostVector<LocalIndex> count = filled<LocalIndex>(n, 0), last_seen = filled(n, none), group(n);
  std::iota(group.begin(), group.end(), 0);
  const auto meeting_point = [&](LocalIndex k) {
    while (group[k] != k) k = group[k] = group[group[k]];
    return k;
  };
  for (LocalIndex j = 0; j < n; ++j) {
    const auto join_row = [&](LocalIndex i) {
      const LocalIndex before = std::exchange(last_seen[i], j);
      if (before >= tree.first[j]) return;  // j is not a leaf.
      ++count[j];
      if (before != none) --count[meeting_point(before)];
    };
    join_row(j);
    for (const idx_t neighbour : graph[tree.order[j]]) {
      if (place[neighbour] > j) join_row(place[neighbour]);
    }
    if (tree.parent[j] != none) group[j] = tree.parent[j], --count[tree.parent[j]];
  }
  for (LocalIndex j = 0; j < n; ++j) {
    if (tree.parent[j] != none) count[tree.parent[j]] += count[j];
  }
  return count;
}

}  // namespace

EliminationOrder dissect(const Pattern& A) {
  require_room_for_metis(A);
  MetisGraph graph(A);
  const HostVector<LocalIndex> order = nested_dissection(graph);
  Postorder tree(order, elimination_tree(graph, order));
  EliminationOrder result;
  for (const double count : column_counts(graph, tree)) {
    result.entries += count;
    result.flops += (count - 1) * (2 * count - 1);
  }
  result.order = std::move(tree.order);
  return result;
}

}  // namespace linden
