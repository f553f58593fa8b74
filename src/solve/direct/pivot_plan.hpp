#pragma once

#include "graph/graph.hpp"
#include "graph/matching.hpp"
#include "solve/direct/kernels.hpp"
#include "sparse/csr.hpp"

namespace linden::direct {

using kernels::Symmetry;

/// What is read from a matrix's values before it is ordered, so that few pivots will be delayed.
struct PivotPlan {
  Symmetry symmetry = Symmetry::none;  ///< A real symmetric matrix is Hermitian.
  bool may_be_definite = false;        ///< It is Hermitian, and its diagonal has one sign.
  Matching matching;                   ///< The scaling too. Only LU moves entries to the diagonal.
  HostVector<LocalIndex>
      mate;  ///< Each row's partner in a likely 2×2 pivot, or itself. Empty if none has one.
};

/// Unless `scale` is set, the plan is to take A as it is.
template <class T>
PivotPlan plan_pivots(const Csr<T>& A, bool use_symmetry, bool scale);

/// The graph in which mates are twins, so that an ordering keeps them together (Duff and Pralet 2005).
Graph join_mates(const Graph& graph, std::span<const LocalIndex> mate);

}  // namespace linden::direct
