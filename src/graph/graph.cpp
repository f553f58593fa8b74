#include "graph/graph.hpp"

#include <algorithm>
#include <atomic>
#include <optional>

#include "core/hash.hpp"
#include "core/parallel.hpp"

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
  // A pair of entries (i, j) and (j, i) gives its edge once, from the lower triangle.
  const auto for_each_edge = [&](const auto& visit) {
    for (LocalIndex i = 0; i < A.rows(); ++i) {
      for (const LocalIndex j : A.row(i)) {
        if (j < i || (j > i && A.find(j, i) < 0)) visit(i, j);
      }
    }
  };
  Graph graph{HostVector<Offset>(A.offsets.size(), 0), {}};
  for_each_edge([&](LocalIndex i, LocalIndex j) {
    ++graph.offsets[i + 1];
    ++graph.offsets[j + 1];
  });
  graph.adjacency.resize(accumulate_offsets(graph.offsets));
  HostVector<Offset> next = graph.offsets;
  for_each_edge([&](LocalIndex i, LocalIndex j) {
    graph.adjacency[next[i]++] = j;
    graph.adjacency[next[j]++] = i;
  });
  return graph;
}

}  // namespace linden
