#include "solve/direct/supernodes.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace linden::direct {
namespace {

/// Supernodes in any order that has children first, and the one that each step of the elimination belongs to.
struct Grouping {
  HostVector<Supernode> nodes;
  HostVector<LocalIndex> node_of;
};

/// Joins each column to the one before it if that adds no zeros.
Grouping exact_supernodes(const SymbolicAnalysis& symbolic) {
  const auto n = static_cast<LocalIndex>(symbolic.perm.size());
  Grouping grouping{.node_of = HostVector<LocalIndex>(n)};
  HostVector<Supernode>& nodes = grouping.nodes;
  nodes.reserve(n);
  for (LocalIndex k = 0; k < n; ++k) {
    const LocalIndex count = symbolic.column_counts[k];
    const bool continues = k > 0 && nodes.back().parent == k && nodes.back().boundary == count;
    if (!continues) nodes.push_back({});
    ++nodes.back().columns;
    nodes.back().boundary = count - 1;
    nodes.back().parent = symbolic.parent[k];
    grouping.node_of[k] = static_cast<LocalIndex>(nodes.size() - 1);
  }
  for (Supernode& node : nodes) {
    if (node.parent != no_parent) node.parent = grouping.node_of[node.parent];
  }
  return grouping;
}

template <class Key>
void sort_row_descending(Pattern& lists, LocalIndex row, const Key& key) {
  std::sort(lists.indices.begin() + lists.offsets[row], lists.indices.begin() + lists.offsets[row + 1],
            [&](LocalIndex a, LocalIndex b) { return std::pair(key(a), b) > std::pair(key(b), a); });
}

/// Gives node s the number `number[s]`. Of the nodes that get one number, the last stands for all.
void renumber(Grouping& grouping, std::span<const LocalIndex> number, LocalIndex count) {
  HostVector<Supernode> nodes(count);
  for (std::size_t s = 0; s < number.size(); ++s) nodes[number[s]] = grouping.nodes[s];
  for (Supernode& node : nodes) {
    if (node.parent != no_parent) node.parent = number[node.parent];
  }
  for (LocalIndex& node : grouping.node_of) node = number[node];
  grouping.nodes = std::move(nodes);
}

void amalgamate(Grouping& grouping) {
  HostVector<Supernode>& nodes = grouping.nodes;
  const auto count = static_cast<LocalIndex>(nodes.size());
  Pattern children = children_of(nodes);
  std::vector<bool> joins_parent(count);
  LocalIndex kept = count;
  for (LocalIndex s = 0; s < count; ++s) {
    // The child with the longest boundary adds the fewest zeros to each of its columns.
    sort_row_descending(children, s, [&](LocalIndex child) { return nodes[child].boundary; });
    for (const LocalIndex child : children.row(s)) {
      Supernode joined = nodes[s];
      joined.columns += nodes[child].columns;
      if (joined.cost() > nodes[s].cost() + nodes[child].cost()) continue;
      nodes[s] = joined;
      joins_parent[child] = true;
      --kept;
    }
  }
  HostVector<LocalIndex> number(count);
  for (LocalIndex s = count - 1, next = kept; s >= 0; --s)
    number[s] = joins_parent[s] ? number[nodes[s].parent] : --next;
  renumber(grouping, number, kept);
}

/// With the costliest subtree first, few contribution blocks wait while it is factored (Liu 1986).
void sort_in_postorder(Grouping& grouping) {
  const HostVector<Supernode>& nodes = grouping.nodes;
  const auto count = static_cast<LocalIndex>(nodes.size());
  const HostVector<double> cost = subtree_costs(nodes);
  Pattern children = children_of(nodes);
  HostVector<LocalIndex> size(count, 1), number(count);
  for (LocalIndex s = 0; s < count; ++s) {
    if (nodes[s].parent != no_parent) size[nodes[s].parent] += size[s];
  }
  for (LocalIndex s = count; s >= 0; --s) {
    sort_row_descending(children, s, [&](LocalIndex child) { return cost[child]; });
    LocalIndex next = s == count ? 0 : number[s] + 1 - size[s];
    for (const LocalIndex child : children.row(s)) {
      next += size[child];
      number[child] = next - 1;
    }
  }
  renumber(grouping, number, count);
}

}  // namespace

double Supernode::cost() const {
  constexpr double per_front = 4000, per_entry = 150, per_block_entry = 40;
  return flops() + per_front + per_entry * static_cast<double>(entries()) +
         per_block_entry * static_cast<double>(block_entries());
}

double Supernode::solve_cost() const {
  constexpr double per_front = 3000, per_entry = 40, per_row = 150;
  return per_front + per_entry * static_cast<double>(entries()) + per_row * (columns + boundary);
}

Pattern children_of(std::span<const Supernode> nodes) {
  const auto count = static_cast<LocalIndex>(nodes.size());
  const auto row_of = [&](const Supernode& node) { return node.parent == no_parent ? count : node.parent; };
  Pattern children{count, HostVector<Offset>(count + 2, 0), HostVector<LocalIndex>(count)};
  for (const Supernode& node : nodes) ++children.offsets[row_of(node) + 1];
  accumulate_offsets(children.offsets);
  HostVector<Offset> next = children.offsets;
  for (LocalIndex s = 0; s < count; ++s) children.indices[next[row_of(nodes[s])]++] = s;
  return children;
}

HostVector<double> subtree_costs(std::span<const Supernode> nodes) {
  HostVector<double> cost(nodes.size(), 0);
  for (std::size_t s = 0; s < nodes.size(); ++s) {
    cost[s] += nodes[s].cost();
    if (nodes[s].parent != no_parent) cost[nodes[s].parent] += cost[s];
  }
  return cost;
}

Supernodes find_supernodes(const SymbolicAnalysis& symbolic) {
  Grouping grouping = exact_supernodes(symbolic);
  amalgamate(grouping);
  sort_in_postorder(grouping);
  Supernodes result{HostVector<LocalIndex>(symbolic.perm.size()), std::move(grouping.nodes)};
  HostVector<LocalIndex> next(result.nodes.size());
  for (LocalIndex s = 0; s < std::ssize(next); ++s)
    next[s] = result.nodes[s].first = s == 0 ? 0 : result.nodes[s - 1].end();
  for (std::size_t k = 0; k < result.perm.size(); ++k)
    result.perm[next[grouping.node_of[k]]++] = symbolic.perm[k];
  return result;
}

}  // namespace linden::direct
