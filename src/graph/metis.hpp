#pragma once

// Everything that METIS does for Linden. Calls are serial and may come from any thread. They throw
// ResourceError if the graph is too large for METIS's indices or for the memory. They leave `rand()` and
// the signal handlers as they were.

#include "graph/graph.hpp"

namespace linden {

/// A fill-reducing ordering: step k eliminates vertex perm[k].
HostVector<LocalIndex> nested_dissection(const Graph& graph);

/// Each may be empty, for equal weights.
struct PartitionWeights {
  std::span<const LocalIndex> vertices;
  std::span<const LocalIndex> edges;  ///< One for each entry of `Graph::adjacency`.
  std::span<const double> parts;      ///< The share of the vertices' weight that each part should get.
};

/// Each vertex's part in a k-way partition with a small edge cut. METIS needs two parts or more, and prints
/// if one runs out of vertices, so callers cut small graphs themselves.
HostVector<int> partition_graph(const Graph& graph, int parts, const PartitionWeights& weights = {});

}  // namespace linden
