#pragma once

#include "solve/amg/coarsening/strength_rules.hpp"
#include "sparse/ghosted_csr.hpp"

namespace linden {

/// Strength of connection: which couplings matter for smooth error. Each is measured against the largest in
/// its own row, so jumps, anisotropy and wide stencils need no threshold of their own.
struct Strength {
  std::shared_ptr<const Pattern> graph;  ///< Between nodes: single unknowns, or blocks of them.
  std::shared_ptr<const Halo> halo;      ///< Of the nodes.
  /// For each edge: 0 if it is weak, else its share of the row's largest, in 255ths.
  HostVector<std::uint8_t> weights;
  /// For each node and ghost, its largest coupling; 0 if a smoother alone deals with it.
  HostVector<float> largest;
  float threshold;

  LocalIndex nodes() const { return graph->rows(); }

  /// Calls `visit(j, weight)` for each node j that i depends on strongly.
  template <class Visit>
  void for_each_strong(LocalIndex i, const Visit& visit) const {
    for (Offset k = graph->offsets[i], end = graph->offsets[i + 1]; k < end; ++k) {
      if (weights[k]) visit(graph->indices[k], weights[k]);
    }
  }

  /// Whether the edge at position k of row i matters to the node at its other end too.
  bool is_mutual(LocalIndex i, Offset k) const {
    return is_mutually_strong(weights[k], largest[i], largest[graph->indices[k]], threshold);
  }
};

enum class Measure {
  symmetric,  ///< -a(i, j) / √(a(i, i) a(j, j)), or the same with the norms of blocks.
  directed,   ///< -a(i, j), as classical coarsening needs.
};

/// `diagonal` is A's. Collective.
template <class T>
Strength find_strength(const GhostedCsr<T>& A, std::span<const T> diagonal, int block_size, Measure measure,
                       double threshold);

}  // namespace linden
