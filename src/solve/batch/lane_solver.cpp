#include "solve/batch/lane_solver.hpp"

#include <cmath>
#include <limits>

#include "solve/config.hpp"

namespace linden {
namespace {

PerSystem negated(PerSystem values) {
  for (double& value : values) value = -value;
  return values;
}

}  // namespace

std::optional<BatchGoal> batch_goal(const Json& options) {
  const auto read = read_options<SolverOptions>(options);
  for (const Json& option : options.items()) {
    const std::string& key = option.key();
    const bool is_goal = key == "tolerance" || key == "absolute_tolerance" || key == "max_iterations";
    if (!is_goal && key != "version" && option.text() != "auto") return std::nullopt;
  }
  return BatchGoal{read.tolerance, read.absolute_tolerance,
                   std::min(read.max_iterations, BatchGoal{}.max_iterations)};
}

/// Knows which systems still iterate. One that does not gets steps of zero.
class LaneSolver::Watch {
 public:
  Watch(const PerSystem& b_squares, const BatchGoal& goal) : max_iterations_(goal.max_iterations) {
    for (const double square : b_squares) {
      const double norm = std::sqrt(square);
      systems_.push_back(
          {.b_norm = norm, .wanted = std::max(goal.tolerance * norm, goal.absolute_tolerance)});
    }
  }

  /// Takes the true residuals. A system goes on only if that has at least halved since the last time.
  bool judge(const PerSystem& r_squares) {
    for (std::size_t s = 0; s < systems_.size(); ++s) {
      System& system = systems_[s];
      if (system.judged) continue;
      const double before = std::exchange(system.r_norm, std::sqrt(r_squares[s]));
      BatchResult& result = system.result;
      result.residual = system.r_norm == 0 ? 0 : system.r_norm / system.b_norm;
      result.status = !std::isfinite(system.r_norm + system.b_norm) ? Status::breakdown
                      : system.r_norm <= system.wanted              ? Status::converged
                      : result.iterations >= max_iterations_        ? Status::max_iterations
                                                                    : Status::stagnated;
      system.active = result.status == Status::stagnated && system.r_norm < 0.5 * before;
      system.judged = !system.active;
    }
    return any_active();
  }

  /// Takes a method's own residuals after an iteration, and returns whether any system goes on.
  bool step(const PerSystem& r_squares) {
    for (std::size_t s = 0; s < systems_.size(); ++s) {
      System& system = systems_[s];
      if (!system.active) continue;
      system.active = ++system.result.iterations < max_iterations_ && std::sqrt(r_squares[s]) > system.wanted;
    }
    return any_active();
  }

  /// Zero for a system that has stopped, or whose quotient is not finite.
  PerSystem quotient(const PerSystem& above, const PerSystem& below) const {
    PerSystem result(systems_.size());
    for (std::size_t s = 0; s < systems_.size(); ++s) {
      if (systems_[s].active && std::isfinite(above[s] / below[s])) result[s] = above[s] / below[s];
    }
    return result;
  }

  std::vector<BatchResult> results() const {
    std::vector<BatchResult> all;
    all.reserve(systems_.size());
    for (const System& system : systems_) all.push_back(system.result);
    return all;
  }

 private:
  struct System {
    double b_norm, wanted, r_norm = std::numeric_limits<double>::infinity();
    bool active = false, judged = false;
    BatchResult result;
  };
  bool any_active() const { return std::ranges::any_of(systems_, &System::active); }

  int max_iterations_;
  std::vector<System> systems_;
};

LaneSolver::LaneSolver(BatchMath& math, const std::shared_ptr<const BatchPlan>& plan)
    : math_(math), plan_(plan), cycle_(math, plan), r_(math.make(matrix().rows())), z_(math.make(r_.rows)) {
  if (plan->direct()) return;
  p_ = math.make(r_.rows), q_ = math.make(r_.rows);
  if (!plan->shape.symmetric) shadow_ = math.make(r_.rows), t_ = math.make(r_.rows);
}

std::vector<BatchResult> LaneSolver::solve(const Batch& b, const Batch& x, const BatchGoal& goal,
                                           bool from_guess) {
  if (!plan_->shape.shared) cycle_.update();
  const PerSystem b_squares = squares(b);
  Watch watch(b_squares, goal);
  if (from_guess) {  // No guess but zero solves A x = 0 to a relative tolerance.
    const PerSystem zeros(b_squares.size());
    PerSystem kept = zeros;
    for (std::size_t s = 0; s < kept.size(); ++s) kept[s] = b_squares[s] == 0 ? 0 : 1;
    math_.axpby(zeros, b, kept, x);
  }
  if (!from_guess && plan_->direct()) {
    cycle_.apply(b, x);
  } else if (!from_guess) {
    math_.fill(0, x);
  }
  for (bool zero = !from_guess && !plan_->direct();; zero = false) {
    zero ? math_.copy(b, r_) : math_.multiply(matrix(), x, r_, {.b = b});
    if (!watch.judge(math_.dot(r_, r_))) return watch.results();
    plan_->direct() ? refine(x, watch) : plan_->shape.symmetric ? cg(x, watch) : bicgstab(x, watch);
  }
}

PerSystem LaneSolver::squares(const Batch& b) {
  constexpr double least_safe = 1e-250;
  PerSystem result = math_.dot(b, b);
  if (std::ranges::none_of(result, [](double square) { return square < least_safe; })) return result;
  const HostVector<double> values = math_.to_host(b);
  for (int s = 0; s < math_.systems(); ++s) {
    for (Offset row = 0; row < b.rows && result[s] < least_safe; ++row) {
      if (values[batch_index(b.rows, s, row)] != 0) result[s] = std::nan("");
    }
  }
  return result;
}

void LaneSolver::refine(const Batch& x, Watch& watch) {
  const PerSystem ones(math_.systems(), 1);
  cycle_.apply(r_, z_);
  math_.axpby(watch.quotient(ones, ones), z_, ones, x);
  watch.step(PerSystem(ones.size()));
}

// Hestenes and Stiefel 1952.
void LaneSolver::cg(const Batch& x, Watch& watch) {
  const PerSystem ones(math_.systems(), 1);
  PerSystem rho(ones.size());
  do {
    cycle_.apply(r_, z_);
    const PerSystem rho_old = std::exchange(rho, math_.dot(r_, z_));
    math_.axpby(ones, z_, watch.quotient(rho, rho_old), p_);
    math_.multiply(matrix(), p_, q_);
    const PerSystem alpha = watch.quotient(rho, math_.dot(p_, q_));
    math_.axpby(alpha, p_, ones, x);
    math_.axpby(negated(alpha), q_, ones, r_);
  } while (watch.step(math_.dot(r_, r_)));
}

// Van der Vorst 1992, preconditioned from the right. His beta is rho / (sigma omega) of the step before.
void LaneSolver::bicgstab(const Batch& x, Watch& watch) {
  const PerSystem ones(math_.systems(), 1);
  PerSystem sigma_omega(ones.size());
  math_.copy(r_, shadow_);
  do {
    const PerSystem rho = math_.dot(shadow_, r_);
    math_.axpby(ones, r_, watch.quotient(rho, sigma_omega), p_);
    cycle_.apply(p_, z_);
    math_.multiply(matrix(), z_, q_);
    const PerSystem sigma = math_.dot(shadow_, q_), alpha = watch.quotient(rho, sigma);
    math_.axpby(alpha, z_, ones, x);
    math_.axpby(negated(alpha), q_, ones, r_);
    cycle_.apply(r_, z_);
    math_.multiply(matrix(), z_, t_);
    const PerSystem omega = watch.quotient(math_.dot(t_, r_), math_.dot(t_, t_));
    math_.axpby(omega, z_, ones, x);
    math_.axpby(negated(omega), t_, ones, r_);
    math_.axpby(negated(omega), q_, ones, p_);
    for (std::size_t s = 0; s < ones.size(); ++s) sigma_omega[s] = sigma[s] * omega[s];
  } while (watch.step(math_.dot(r_, r_)));
}

}  // namespace linden
