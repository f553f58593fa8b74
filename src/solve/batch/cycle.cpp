#include "solve/batch/cycle.hpp"

#include "solve/amg/smoothers/jacobi.hpp"
#include "solve/batch/kernels/algebra.hpp"

namespace linden {

BatchCycle::BatchCycle(const BatchMath& math, const std::shared_ptr<const BatchPlan>& plan)
    : math_(math),
      weights_(plan->shape.symmetric ? chebyshev_weights(default_jacobi_sweeps, 1)
                                     : std::vector(default_jacobi_sweeps, l1_jacobi_weight)) {
  static_assert(default_jacobi_sweeps == 2, "the cycle below alternates between x and work");
  const Executor& executor = math.executor();
  const bool shared = plan->shape.shared;
  for (const BatchPlan::Level& given : plan->levels) {
    Level& level = levels_.emplace_back();
    level.A = shared ? BatchMatrix(executor, given.A)
                     : BatchMatrix(executor, given.A.pattern(), math.make(given.A.nonzeros()));
    if (&given == &plan->levels.back() && plan->factorization) break;
    level.smoother_A = level.A;
    level.smoother_A.own_values = math.make(shared ? 0 : (given.A.nonzeros() + 1) / 2);
    level.smoother_A.narrow = !shared;
    level.shared_scales = share<double>(executor, given.scales, plan);
    level.own_scales = math.make(shared ? 0 : given.A.rows());
    level.work = math.make(given.A.rows());
    level.P = {executor, given.P};
    level.R = {executor, given.R};
    level.to_AP = {executor, given.to_AP};
    level.to_RAP = {executor, given.to_RAP};
    level.AP = math.make(given.to_AP.rows());
    level.coarse_b = math.make(given.R.rows());
    level.coarse_x = math.make(given.R.rows());
  }
  if (plan->factorization) factors_.emplace(math, plan->factorization);
}

void BatchCycle::update() {
  for (std::size_t index = 0; index < levels_.size(); ++index) {
    const Level& level = levels_[index];
    const BatchMatrix& A = level.A;
    const bool last = index + 1 == levels_.size();
    if (last && factors_) return factors_->factorize(A.own_values);
    math_.launch(kernels::BatchRowScales<false>{A.rows(), A.offsets.data(), A.columns.data(), A.own_values,
                                                level.own_scales, level.smoother_A.own_values});
    if (last) return;
    math_.multiply(level.to_AP, A.own_values, level.AP);
    math_.multiply(level.to_RAP, level.AP, levels_[index + 1].A.own_values);
  }
}

void BatchCycle::cycle(std::size_t index, const Batch& b, const Batch& x) const {
  const Level& level = levels_[index];
  const bool last = index + 1 == levels_.size();
  if (last && factors_) return factors_->solve(b, x);
  const kernels::BatchView scales =
      level.A.shared() ? shared_view(level.shared_scales) : kernels::BatchView(level.own_scales);
  const auto smooth = [&](double weight, kernels::BatchView from, const Batch& to) {
    math_.multiply(level.smoother_A, from, to, {.b = b, .base = from, .scales = scales, .weight = weight});
  };
  smooth(weights_[0], {}, level.work);
  smooth(weights_[1], level.work, x);
  if (last) return;
  math_.multiply(level.smoother_A, x, level.work, {.b = b});
  math_.multiply(level.R, level.work, level.coarse_b);
  cycle(index + 1, level.coarse_b, level.coarse_x);
  math_.multiply(level.P, level.coarse_x, x, {.base = x});
  smooth(weights_[1], x, level.work);
  smooth(weights_[0], level.work, x);
}

}  // namespace linden
