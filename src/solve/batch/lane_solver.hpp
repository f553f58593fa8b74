#pragma once

#include "solve/batch/cycle.hpp"
#include "solve/batch/lane_monitor.hpp"

namespace linden {

/// Solves the systems of a batch side by side. Each stops on its own, and is judged by its true residual.
class LaneSolver {
 public:
  LaneSolver(BatchMath& math, const std::shared_ptr<const BatchPlan>& plan);

  /// Unless it is shared, the caller writes its `own_values` before each solve.
  const BatchMatrix& matrix() const { return cycle_.matrix(); }
  /// x is read only if `from_guess`.
  std::vector<BatchResult> solve(const Batch& b, const Batch& x, const BatchStopOptions& stop,
                                 bool from_guess = false);
  /// Of ‖x - x*‖ / ‖x‖, for the x of the last `solve`.
  PerSystem estimate_errors(const Batch& x);

 private:
  LaneSquares squares(const Batch& v);
  /// The same, but NaN where b is so small that the square of a residual would vanish.
  LaneSquares rhs_squares(const Batch& b);
  /// Sets `r_`, and returns its squares.
  LaneSquares true_residual(const Batch& b, const Batch& x);
  /// Each improves x, whose residual is in `r_`.
  void refine(const Batch& x, LaneMonitor& monitor);
  void cg(const Batch& x, LaneMonitor& monitor);
  void bicgstab(const Batch& x, LaneMonitor& monitor);

  BatchMath& math_;
  std::shared_ptr<const BatchPlan> plan_;
  BatchCycle cycle_;
  std::optional<BatchMatrix> row_weights_;  ///< Diagonal; none if no row is heavy.
  Batch r_, z_, p_, q_, shadow_, t_;
  bool preconditioned_ = false;  ///< `z_` is the cycle applied to one of the last residuals.
};

}  // namespace linden
