#include "solve/interface/monitor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace linden {

void Monitor::begin(double initial, double target, double relative) {
  initial_ = initial;
  target_ = target;
  relative_ = relative;
  best_.assign(1, initial);
  if (history_.empty()) history_.push_back(initial * relative);
}

void Monitor::allow_only(int iterations) {
  limits_.iterations = iterations_ + std::min(iterations, limits_.iterations - iterations_);
  limits_.stagnation_limit = 0;
}

bool Monitor::done(int k, double residual_norm) {
  const bool stepped = k >= std::ssize(best_);
  if (stepped) {
    ++iterations_;
    history_.push_back(residual_norm * relative_);
    best_.push_back(std::min(best_.back(), residual_norm));
    if (observer_) observer_(residual_norm);
  }
  // A Krylov residual may rise by the root of the condition number on its way down.
  constexpr double hopeless_growth = 1e16;
  const bool go_on = !stepped || !callback_ || callback_(iterations_, history_.back());
  if (residual_norm <= target_) return stop(Status::converged);
  if (!go_on) return stop(Status::stopped, "the callback asked to stop");
  if (!(residual_norm <= hopeless_growth * initial_)) {
    return stop(Status::diverged,
                fmt::format("the residual grew without bound by iteration {}", iterations_));
  }
  if (iterations_ >= limits_.iterations) {
    return stop(Status::max_iterations,
                fmt::format("the limit of {} iterations was reached", limits_.iterations));
  }
  if (limits_.out_of_time && limits_.out_of_time())
    return stop(Status::stopped, "the time limit was reached");
  if (stepped && too_slow(k)) {
    return stop(Status::stagnated,
                fmt::format("after {} iterations the residual was falling too slowly", iterations_));
  }
  return false;
}

// The rate is that of the later half of the pass, since Krylov methods often start slowly.
bool Monitor::too_slow(int k) const {
  if (limits_.stagnation_limit == 0 || k < std::max(limits_.stagnation_limit / 4, 4)) return false;
  const int half = k / 2;
  const double rate = std::log(best_[half] / best_[k]) / (k - half);
  const double way_left = std::log(best_[k] / target_);
  return way_left > rate * std::max(limits_.stagnation_limit, half) * (k < limits_.stagnation_limit ? 4 : 1);
}

bool Monitor::stop(Status status, std::string message) {
  outcome_ = {status, std::move(message)};
  return true;
}

Outcome Monitor::breakdown(std::string_view cause) const {
  return {Status::breakdown, fmt::format("in iteration {}, {}", iterations_ + 1, cause)};
}

}  // namespace linden
