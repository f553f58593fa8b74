#pragma once

// The symbolic analysis of a sparse Cholesky factorization, which also describes an LU factorization of the
// graph's pattern if no pivot leaves the diagonal. Step k eliminates vertex perm[k]; trees are over steps.

#include "graph/graph.hpp"

namespace linden {

inline constexpr LocalIndex no_parent = -1;

/// Each step's parent in the elimination tree, which is a later step, or `no_parent` (Liu 1990).
HostVector<LocalIndex> elimination_tree(const Graph& graph, std::span<const LocalIndex> perm);

/// The permutation of a forest's nodes that makes each subtree consecutive, with its root last.
/// Parents must come after their children. Siblings keep their order.
HostVector<LocalIndex> postorder(std::span<const LocalIndex> parent);

/// The entries in each column of L, with the diagonal, in nearly linear time (Gilbert, Ng and Peyton
/// 1994). The elimination tree `parent` must be in postorder. An entry counts as its row's weight, or as one
/// if there are no `weights`.
HostVector<LocalIndex> column_counts(const Graph& graph, std::span<const LocalIndex> perm,
                                     std::span<const LocalIndex> parent,
                                     std::span<const LocalIndex> weights = {});

struct SymbolicAnalysis {
  HostVector<LocalIndex> perm;
  HostVector<LocalIndex> parent;  ///< The elimination tree, in postorder.
  HostVector<LocalIndex> column_counts;
  double entries = 0;  ///< Of L, with the diagonal; U has as many.
  double flops = 0;    ///< Of an LU factorization, counting operations on scalars.
};

/// For the ordering `perm` followed by a postorder, which changes no fill. With `weights`, a vertex stands
/// for that many twins, and its column count is that of the first.
SymbolicAnalysis symbolic_analysis(const Graph& graph, std::span<const LocalIndex> perm,
                                   std::span<const LocalIndex> weights = {});

/// For the nested dissection of A + Aᵀ. Throws ResourceError if that is too large for METIS.
SymbolicAnalysis symbolic_analysis(const Pattern& A);

}  // namespace linden
