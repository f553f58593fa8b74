#pragma once

#include <optional>

#include "solve/batch/plan.hpp"

namespace linden {

/// A plan's levels in an executor's memory, and one V-cycle through them for every system.
class BatchCycle {
 public:
  BatchCycle(const BatchMath& math, const std::shared_ptr<const BatchPlan>& plan);

  /// Unless it is shared, the caller writes its `own_values` and then calls `update`.
  const BatchMatrix& matrix() const { return levels_.front().A; }
  /// Each system gets coarse matrices, smoothers and factors of its own.
  void update();
  /// x ≈ A⁻¹ b
  void apply(const Batch& b, const Batch& x) const { cycle(0, b, x); }

 private:
  struct Level {
    BatchMatrix A;
    BatchMatrix smoother_A;  ///< A, in half the bytes unless it is shared.
    BatchMatrix P, R, to_AP, to_RAP;
    Array<const double> shared_scales;
    Batch own_scales, AP, work, coarse_b, coarse_x;
  };

  void cycle(std::size_t index, const Batch& b, const Batch& x) const;

  const BatchMath& math_;
  std::vector<Level> levels_;
  std::optional<BatchFactors> factors_;
  std::vector<double> weights_;  ///< Of the two smoothing steps.
};

}  // namespace linden
