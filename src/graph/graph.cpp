#include "graph/graph.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "graph/mirrored_pairs.hpp"

namespace linden {
namespace {

/// A without its diagonal, if A is symmetric. That is told from 64-bit hashes of the two triangles, since a
/// search for each entry's mirror would take several times as long as the copy.
std::optional<Graph> graph_if_symmetric(const Pattern& A) {
  Graph graph{HostVector<Offset>(A.offsets.size()), {}};
  std::atomic<std::uint64_t> difference = 0;
  for_each_range(split_rows(A.offsets), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    std::uint64_t sum = 0;
    for (LocalIndex i = begin; i < end; ++i) {
      Offset degree = 0;
      for (const LocalIndex j : A.row(i)) {
        const auto [low, high] = std::minmax(i, j);
        sum += mix((Offset{low} << 32) + high) * ((j > i) - (j < i));
        degree += j != i;
      }
      graph.offsets[i + 1] = degree;
    }
    difference += sum;
  });
  if (difference != 0) return std::nullopt;
  graph.adjacency.resize(accumulate_offsets(graph.offsets));
  for_each_row(A.offsets, [&](LocalIndex i) {
    std::ranges::remove_copy(A.row(i), graph.adjacency.begin() + graph.offsets[i], i);
  });
  return graph;
}

}  // namespace

Graph adjacency_graph(const Pattern& A) {
  if (std::optional<Graph> graph = graph_if_symmetric(A)) return std::move(*graph);
  struct Entry {
    LocalIndex row, column;
  };
  std::vector<std::vector<Entry>> missing(parts_for_mirrored_pairs(A));
  all_mirrored_pairs(A, [&](int part, const MirroredPair& pair) {
    if (pair.lower < 0) missing[part].push_back({pair.i, pair.j});
    if (pair.upper < 0) missing[part].push_back({pair.j, pair.i});
    return true;
  });
  Graph graph{HostVector<Offset>(A.offsets.size()), {}};
  parallel_for(A.rows(), [&](LocalIndex i) {
    graph.offsets[i + 1] = std::ssize(A.row(i)) - (A.find(i, i) < 0 ? 0 : 1);
  });
  for (const std::vector<Entry>& entries : missing) {
    for (const Entry& entry : entries) ++graph.offsets[entry.row + 1];
  }
  graph.adjacency.resize(accumulate_offsets(graph.offsets));
  HostVector<Offset> next(A.rows());
  for_each_row(A.offsets, [&](LocalIndex i) {
    LocalIndex* all = graph.adjacency.data();
    next[i] = std::ranges::remove_copy(A.row(i), all + graph.offsets[i], i).out - all;
  });
  for (const std::vector<Entry>& entries : missing) {
    for (const Entry& entry : entries) graph.adjacency[next[entry.row]++] = entry.column;
  }
  // Orderings break ties by the lists' order, which must not depend on the threads.
  for_each_row(graph.offsets, [&](LocalIndex i) {
    const std::span list(graph.adjacency.data() + graph.offsets[i], graph.adjacency.data() + next[i]);
    if (!std::ranges::is_sorted(list)) std::ranges::sort(list);
  });
  return graph;
}

}  // namespace linden
