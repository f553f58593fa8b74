#pragma once

#include "linden/batch.hpp"
#include "solve/batch/cycle.hpp"

namespace linden {

struct BatchGoal {
  double tolerance = 1e-8, absolute_tolerance = 0;
  /// Multigrid that needs more does not suit the system, and its neighbours would wait for it.
  int max_iterations = 200;
};

/// The goal of a solver's options; none if they ask for something that a batch cannot do, such as a method.
std::optional<BatchGoal> batch_goal(const Json& options);

/// Solves the systems of a batch side by side. Each stops on its own, and is judged by its true residual.
class LaneSolver {
 public:
  LaneSolver(BatchMath& math, const std::shared_ptr<const BatchPlan>& plan);

  /// Unless it is shared, the caller writes its `own_values` before each solve.
  const BatchMatrix& matrix() const { return cycle_.matrix(); }
  /// x is read only if `from_guess`.
  std::vector<BatchResult> solve(const Batch& b, const Batch& x, const BatchGoal& goal,
                                 bool from_guess = false);

 private:
  class Watch;
  /// b'b; NaN where that is so small that the square of a residual would vanish.
  PerSystem squares(const Batch& b);
  /// Each takes x on from the residual in `r_`.
  void refine(const Batch& x, Watch& watch);
  void cg(const Batch& x, Watch& watch);
  void bicgstab(const Batch& x, Watch& watch);

  BatchMath& math_;
  std::shared_ptr<const BatchPlan> plan_;
  BatchCycle cycle_;
  Batch r_, z_, p_, q_, shadow_, t_;
};

}  // namespace linden
