#pragma once

#include "graph/elimination_tree.hpp"

namespace linden {

/// A graph prepared for a fill-reducing ordering. Twins, which are adjacent and have the same other
/// neighbours like the unknowns at a node of a mesh, are merged (Ashcraft 1995). Dense vertices, with over 10
/// √n neighbours, are left out.
struct CompressedGraph {
  explicit CompressedGraph(const Graph& original);

  /// The ordering of the original graph that follows `perm`, with the dense vertices last.
  HostVector<LocalIndex> expand(std::span<const LocalIndex> perm) const;
  /// The symbolic analysis of that ordering of `original`.
  SymbolicAnalysis analyse(const Graph& original, std::span<const LocalIndex> perm) const;

  Graph graph;
  HostVector<LocalIndex> weights;  ///< The original vertices in each.
  Pattern members;
  HostVector<LocalIndex> dense;
};

}  // namespace linden
