#include "solve/batch/lane_monitor.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "solve/config/options.hpp"

namespace linden {

std::optional<BatchStopOptions> batch_stop_options(const Json& options) {
  constexpr std::array understood{"version", "tolerance", "absolute_tolerance", "reduction",
                                  "max_iterations"};
  const auto read = read_options<SolverOptions>(options);
  for (const Json& option : options.items()) {
    if (std::ranges::count(understood, option.key()) == 0 && option.text() != "auto") return std::nullopt;
  }
  return BatchStopOptions{read.tolerance, read.absolute_tolerance, read.reduction,
                          std::min(read.max_iterations, BatchStopOptions{}.max_iterations)};
}

LaneMonitor::LaneMonitor(const LaneSquares& b, const LaneSquares& r, const BatchStopOptions& stop)
    : max_iterations_(stop.max_iterations) {
  const SolverOptions options{.tolerance = stop.tolerance,
                              .absolute_tolerance = stop.absolute_tolerance,
                              .reduction = stop.reduction};
  for (std::size_t s = 0; s < b.plain.size(); ++s) {
    const ResidualNorms start{
        .plain = {.residual = std::sqrt(r.plain[s]), .rhs = std::sqrt(b.plain[s])},
        .weighted = {.residual = std::sqrt(r.weighted[s]), .rhs = std::sqrt(b.weighted[s])}};
    Lane& lane = lanes_.emplace_back(Lane{.norms = start,
                                          .plain_goal = residual_goal(start.plain, 1, options),
                                          .weighted_goal = residual_goal(start.weighted, 1, options)});
    lane.norms.weighted.residual = std::numeric_limits<double>::infinity();  // Nothing is judged yet.
  }
}

// A batch does not measure backward errors. A system that rounding keeps from the tolerance is `stagnated`
// here, and its caller hands it to the full solver.
Status LaneMonitor::status_of(const Lane& lane) const {
  if (!std::isfinite(lane.norms.plain.residual + lane.norms.plain.rhs)) return Status::breakdown;
  if (lane.norms.plain.residual <= lane.plain_goal && lane.norms.weighted.residual <= lane.weighted_goal)
    return Status::converged;
  return lane.result.iterations >= max_iterations_ ? Status::max_iterations : Status::stagnated;
}

bool LaneMonitor::judge(const LaneSquares& r) {
  for (std::size_t s = 0; s < lanes_.size(); ++s) {
    Lane& lane = lanes_[s];
    if (lane.finished) continue;
    ResidualNorms& now = lane.norms;
    const double before = std::exchange(now.weighted.residual, std::sqrt(r.weighted[s]));
    now.plain.residual = std::sqrt(r.plain[s]);
    lane.result.residual = now.plain.residual == 0 ? 0 : now.plain.residual / now.plain.rhs;
    lane.result.status = status_of(lane);
    lane.active = lane.result.status == Status::stagnated && now.weighted.residual < before / 2;
    lane.finished = !lane.active;
  }
  return std::ranges::any_of(lanes_, &Lane::active);
}

bool LaneMonitor::step(const PerSystem& r_squares) {
  for (std::size_t s = 0; s < lanes_.size(); ++s) {
    Lane& lane = lanes_[s];
    if (!lane.active) continue;
    ++lane.result.iterations;
    lane.active = lane.result.iterations < max_iterations_ && std::sqrt(r_squares[s]) > lane.weighted_goal;
  }
  return std::ranges::any_of(lanes_, &Lane::active);
}

PerSystem LaneMonitor::quotient(const PerSystem& above, const PerSystem& below) const {
  PerSystem result(lanes_.size());
  for (std::size_t s = 0; s < lanes_.size(); ++s) {
    if (lanes_[s].active && std::isfinite(above[s] / below[s])) result[s] = above[s] / below[s];
  }
  return result;
}

std::vector<BatchResult> LaneMonitor::results() const {
  std::vector<BatchResult> all(lanes_.size());
  std::ranges::transform(lanes_, all.begin(), &Lane::result);
  return all;
}

}  // namespace linden
