#include "graph/compression.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hash.hpp"
#include "core/parallel.hpp"

namespace linden {

CompressedGraph::CompressedGraph(const Graph& original) {
  constexpr LocalIndex unseen = -1, left_out = -2;
  const LocalIndex n = original.vertices();
  const auto degree = [&](LocalIndex v) { return original.neighbours(v).size(); };
  const auto most = static_cast<std::size_t>(10 * std::sqrt(n));
  HostVector<LocalIndex> merged(n, unseen);
  for (LocalIndex v = 0; v < n; ++v) {
    if (degree(v) <= most) continue;
    dense.push_back(v);
    merged[v] = left_out;
  }
  std::ranges::stable_sort(dense, {}, degree);

  HostVector<std::uint64_t> hash(n);
  for_each_row(original.offsets, [&](LocalIndex v) {
    std::uint64_t sum = mix(v + 1);
    for (const LocalIndex u : original.neighbours(v)) sum += mix(u + 1);
    hash[v] = sum;
  });
  // Unequal lists with equal 64-bit hashes are too rare to be worth comparing the lists.
  members.indices.reserve(n);
  for (LocalIndex v = 0; v < n; ++v) {
    if (merged[v] != unseen) continue;
    const auto add = [&](LocalIndex member) {
      merged[member] = members.rows();
      members.indices.push_back(member);
    };
    add(v);
    for (const LocalIndex u : original.neighbours(v)) {
      if (hash[u] == hash[v] && merged[u] == unseen) add(u);
    }
    weights.push_back(static_cast<LocalIndex>(std::ssize(members.indices) - members.offsets.back()));
    members.offsets.push_back(std::ssize(members.indices));
  }

  HostVector<LocalIndex> last_listed(members.rows(), unseen);
  graph.adjacency.reserve(original.adjacency.size());
  for (LocalIndex v = 0; v < members.rows(); ++v) {
    last_listed[v] = v;
    for (const LocalIndex neighbour : original.neighbours(members.row(v).front())) {
      const LocalIndex u = merged[neighbour];
      if (u != left_out && std::exchange(last_listed[u], v) != v) graph.adjacency.push_back(u);
    }
    graph.offsets.push_back(std::ssize(graph.adjacency));
  }
}

HostVector<LocalIndex> CompressedGraph::expand(std::span<const LocalIndex> perm) const {
  HostVector<LocalIndex> result(members.indices.size() + dense.size());
  auto next = result.begin();
  for (const LocalIndex v : perm) {
    for (const LocalIndex member : members.row(v)) *next++ = member;
  }
  std::ranges::copy(dense, next);
  return result;
}

SymbolicAnalysis CompressedGraph::analyse(const Graph& original, std::span<const LocalIndex> perm) const {
  const LocalIndex n = original.vertices();
  if (!dense.empty() || graph.vertices() == n) return symbolic_analysis(original, expand(perm));
  // Twins are eliminated one after another, so they form a path in the tree.
  const SymbolicAnalysis merged = symbolic_analysis(graph, perm, weights);
  HostVector<Offset> first(graph.vertices() + 1);
  parallel_for(graph.vertices(), [&](LocalIndex k) { first[k + 1] = weights[merged.perm[k]]; });
  accumulate_offsets(first);
  SymbolicAnalysis whole{expand(merged.perm), HostVector<LocalIndex>(n), HostVector<LocalIndex>(n),
                         merged.entries, merged.flops};
  parallel_for(graph.vertices(), [&](LocalIndex k) {
    const auto begin = static_cast<LocalIndex>(first[k]), end = static_cast<LocalIndex>(first[k + 1]);
    for (LocalIndex step = begin; step < end; ++step) {
      whole.parent[step] = step + 1;
      whole.column_counts[step] = merged.column_counts[k] - (step - begin);
    }
    const LocalIndex parent = merged.parent[k];
    whole.parent[end - 1] = parent == no_parent ? no_parent : static_cast<LocalIndex>(first[parent]);
  });
  return whole;
}

}  // namespace linden
