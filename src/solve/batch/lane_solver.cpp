#include "solve/batch/lane_solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace linden {
namespace {

PerSystem negated(PerSystem values) {
  for (double& value : values) value = -value;
  return values;
}

}  // namespace

LaneSolver::LaneSolver(BatchMath& math, const std::shared_ptr<const BatchPlan>& plan)
    : math_(math), plan_(plan), cycle_(math, plan), r_(math.make(matrix().rows())), z_(math.make(r_.rows)) {
  if (plan->row_weights) row_weights_.emplace(math.executor(), *plan->row_weights);
  if (plan->direct()) return;
  p_ = math.make(r_.rows);
  q_ = math.make(r_.rows);
  if (plan->shape.symmetric) return;
  shadow_ = math.make(r_.rows);
  t_ = math.make(r_.rows);
}

std::vector<BatchResult> LaneSolver::solve(const Batch& b, const Batch& x, const BatchStopOptions& stop,
                                           bool from_guess) {
  if (!plan_->shape.shared) cycle_.update();
  preconditioned_ = false;
  const LaneSquares rhs = rhs_squares(b);
  LaneSquares residual = rhs;
  if (from_guess) {
    // Only x = 0 solves A x = 0 to a relative tolerance, so such a system's guess is dropped.
    PerSystem keep(rhs.plain.size());
    for (std::size_t s = 0; s < keep.size(); ++s) keep[s] = rhs.plain[s] == 0 ? 0 : 1;
    math_.axpby(PerSystem(keep.size()), b, keep, x);
    residual = true_residual(b, x);
  } else if (plan_->direct()) {
    cycle_.apply(b, x);
    residual = true_residual(b, x);
  } else {
    math_.fill(0, x);
    math_.copy(b, r_);
  }
  LaneMonitor monitor(rhs, from_guess ? residual : rhs, stop);
  while (monitor.judge(residual)) {
    if (plan_->direct()) {
      refine(x, monitor);
    } else if (plan_->shape.symmetric) {
      cg(x, monitor);
    } else {
      bicgstab(x, monitor);
    }
    residual = true_residual(b, x);
    preconditioned_ = !plan_->direct() && !row_weights_;
  }
  return monitor.results();
}

// The factors, or a multigrid cycle, turn a residual into about its error.
PerSystem LaneSolver::estimate_errors(const Batch& x) {
  if (!preconditioned_) cycle_.apply(r_, z_);
  PerSystem errors = math_.dot(z_, z_);
  const PerSystem sizes = math_.dot(x, x);
  for (std::size_t s = 0; s < errors.size(); ++s)
    errors[s] =
        errors[s] == 0 && sizes[s] == 0 ? 0 : std::max(std::sqrt(errors[s] / sizes[s]), epsilon<double> / 8);
  return errors;
}

LaneSquares LaneSolver::squares(const Batch& v) {
  const PerSystem plain = math_.dot(v, v);
  if (!row_weights_) return {plain, plain};
  math_.multiply(*row_weights_, v, z_);
  return {plain, math_.dot(z_, z_)};
}

LaneSquares LaneSolver::rhs_squares(const Batch& b) {
  constexpr double least_safe = 1e-250;
  LaneSquares result = squares(b);
  if (std::ranges::none_of(result.weighted, [](double square) { return square < least_safe; })) return result;
  const HostVector<double> values = math_.to_host(b);
  for (int s = 0; s < math_.systems(); ++s) {
    for (Offset row = 0; row < b.rows && result.weighted[s] < least_safe; ++row) {
      if (values[batch_index(b.rows, s, row)] != 0) result.plain[s] = result.weighted[s] = std::nan("");
    }
  }
  return result;
}

LaneSquares LaneSolver::true_residual(const Batch& b, const Batch& x) {
  math_.multiply(matrix(), x, r_, {.b = b});
  return squares(r_);
}

void LaneSolver::refine(const Batch& x, LaneMonitor& monitor) {
  const PerSystem ones(math_.systems(), 1);
  cycle_.apply(r_, z_);
  math_.axpby(monitor.quotient(ones, ones), z_, ones, x);
  monitor.step(PerSystem(ones.size()));
}

// Hestenes and Stiefel 1952.
void LaneSolver::cg(const Batch& x, LaneMonitor& monitor) {
  const PerSystem ones(math_.systems(), 1);
  PerSystem rho(ones.size());
  do {
    cycle_.apply(r_, z_);
    const PerSystem rho_old = std::exchange(rho, math_.dot(r_, z_));
    math_.axpby(ones, z_, monitor.quotient(rho, rho_old), p_);
    math_.multiply(matrix(), p_, q_);
    const PerSystem alpha = monitor.quotient(rho, math_.dot(p_, q_));
    math_.axpby(alpha, p_, ones, x);
    math_.axpby(negated(alpha), q_, ones, r_);
  } while (monitor.step(math_.dot(r_, r_)));
}

// Van der Vorst 1992, preconditioned from the right. Here beta = rho / (sigma omega), with sigma and
// omega of the step before.
void LaneSolver::bicgstab(const Batch& x, LaneMonitor& monitor) {
  const PerSystem ones(math_.systems(), 1);
  PerSystem sigma_omega(ones.size());
  math_.copy(r_, shadow_);
  do {
    const PerSystem rho = math_.dot(shadow_, r_);
    math_.axpby(ones, r_, monitor.quotient(rho, sigma_omega), p_);
    cycle_.apply(p_, z_);
    math_.multiply(matrix(), z_, q_);
    const PerSystem sigma = math_.dot(shadow_, q_);
    const PerSystem alpha = monitor.quotient(rho, sigma);
    math_.axpby(alpha, z_, ones, x);
    math_.axpby(negated(alpha), q_, ones, r_);
    cycle_.apply(r_, z_);
    math_.multiply(matrix(), z_, t_);
    const PerSystem omega = monitor.quotient(math_.dot(t_, r_), math_.dot(t_, t_));
    math_.axpby(omega, z_, ones, x);
    math_.axpby(negated(omega), t_, ones, r_);
    math_.axpby(negated(omega), q_, ones, p_);
    for (std::size_t s = 0; s < ones.size(); ++s) sigma_omega[s] = sigma[s] * omega[s];
  } while (monitor.step(math_.dot(r_, r_)));
}

}  // namespace linden
