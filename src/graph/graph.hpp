#pragma once

#include "graph/pattern.hpp"

namespace linden {

/// An undirected graph without loops, as adjacency lists. An edge is listed at both ends, in any order.
struct Graph {
  HostVector<Offset> offsets = HostVector<Offset>(1, 0);
  HostVector<LocalIndex> adjacency;

  LocalIndex vertices() const { return static_cast<LocalIndex>(offsets.size() - 1); }
  std::span<const LocalIndex> neighbours(LocalIndex vertex) const {
    return {adjacency.data() + offsets[vertex], adjacency.data() + offsets[vertex + 1]};
  }
};

/// The graph of A + Aᵀ, for a square A.
Graph adjacency_graph(const Pattern& A);

}  // namespace linden
