#pragma once

#include "graph/elimination_tree.hpp"

namespace linden::direct {

/// Consecutive columns of L that are stored as one dense trapezoid, and eliminated in one frontal matrix.
struct Supernode {
  LocalIndex first;  ///< Its first step of the elimination.
  LocalIndex columns;
  LocalIndex boundary;  ///< The rows below its diagonal block.
  LocalIndex parent;    ///< A later supernode, or `no_parent`.

  LocalIndex end() const { return first + columns; }
  /// Of L, with the diagonal.
  Offset entries() const { return Offset{columns} * (columns + 1) / 2 + Offset{columns} * boundary; }
  /// One triangle of the contribution block, which is the Schur complement that goes to the parent.
  Offset block_entries() const { return Offset{boundary} * (boundary + 1) / 2; }
  /// Of LDLᵀ; LU takes twice as many.
  double flops() const {
    const double n = columns, b = boundary;
    return n * (n * n / 3 + n * b + b * b);
  }
  /// A model of its time, in flops of a large GEMM.
  double cost() const;
  /// The same for its part in a solve.
  double solve_cost() const;
};

struct Supernodes {
  HostVector<LocalIndex> perm;  ///< Step k eliminates vertex perm[k].
  HostVector<Supernode> nodes;  ///< In postorder, the costliest subtree first among siblings.
};

/// Relaxed supernodes (Ashcraft and Grimes 1989): a child joins its parent wherever the explicit zeros cost
/// less than a front of its own. The ordering changes, but not its fill.
Supernodes find_supernodes(const SymbolicAnalysis& symbolic);

/// Row s lists the children of s in order; one more row lists the roots.
Pattern children_of(std::span<const Supernode> nodes);

/// The summed cost of each node's subtree.
HostVector<double> subtree_costs(std::span<const Supernode> nodes);

}  // namespace linden::direct
