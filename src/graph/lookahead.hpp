#pragma once

#include "graph/graph.hpp"

namespace linden {

/// For a loop that is at step k of visiting the vertices in the order `perm`, and looks their neighbours up
/// in `iperm`: asks for what later steps will read. Each read is at random, and depends on the one before.
inline void prefetch_neighbours(const Graph& graph, std::span<const LocalIndex> perm,
                                std::span<const LocalIndex> iperm, LocalIndex k) {
  constexpr LocalIndex in_cache = 1 << 15;
  if (graph.vertices() < in_cache || k + 12 >= graph.vertices()) return;
  __builtin_prefetch(&graph.offsets[perm[k + 12]]);
  __builtin_prefetch(graph.neighbours(perm[k + 6]).data());
  const std::span<const LocalIndex> next = graph.neighbours(perm[k + 2]);
  constexpr std::size_t few = 16;  // A vertex with many neighbours shares most with the one before.
  if (next.size() > few) return;
  for (const LocalIndex neighbour : next) __builtin_prefetch(&iperm[neighbour]);
}

}  // namespace linden
