#pragma once

#include <variant>

#include "solve/direct/banded.hpp"
#include "solve/direct/fill_ordering.hpp"
#include "solve/direct/multifrontal.hpp"
#include "solve/direct/pivot_plan.hpp"

namespace linden::direct {

enum class Scheme { automatic, banded, left_looking, multifrontal };

/// What follows from a pattern, before any arithmetic: the scheme of elimination, its order, and its cost if
/// no pivot leaves its place.
struct Analysis {
  Scheme scheme = Scheme::multifrontal;
  double entries = 0;  ///< Of the factors, without the supernodes' explicit zeros.
  double flops = 0;    ///< On scalars, likewise.
  Footprint memory;
  /// Models of the time for real double-precision factors and for one solve with them, in flops of a large
  /// GEMM. Only the multifrontal scheme has them.
  double factor_cost = 0, solve_cost = 0;

  Bandwidths band;
  Pattern blocks;         ///< See `left_looking_factors`,
  double most_flops = 0;  ///< for both.
  /// The tree is as large as the matrix, so it is made from the next two only when the factors are.
  std::shared_ptr<const AssemblyTree> tree;
  Graph graph;
  Supernodes supernodes;
};

/// B has the plan's matched entries on its diagonal. The choice of scheme does not depend on the threads.
Analysis analyse_pattern(const Pattern& B, const PivotPlan& plan, Scheme scheme, Ordering ordering,
                         const Poll& poll);

}  // namespace linden::direct
