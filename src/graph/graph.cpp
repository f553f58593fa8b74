#include "graph/graph.hpp"

#include "core/parallel.hpp"

namespace linden {

Graph adjacency_graph(const Pattern& A) {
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
