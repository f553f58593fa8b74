#include "linpack/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "dense/lu.hpp"

namespace linden::dense {
namespace {

constexpr double memory_fraction = 0.8;
/// LU's usual fraction of the GEMM rate, for estimating a run's time.
constexpr double usual_efficiency = 0.88;
constexpr double least_trial_seconds = 0.08, most_trial_seconds = 5, trial_fraction = 0.01;
/// The least relative gain that is not timing noise.
constexpr double noise = 0.03;
constexpr std::size_t most_grids = 3;

GlobalIndex order_for(double seconds, double gemm_rate) {
  constexpr double beyond_any_memory = 1e12;
  return static_cast<GlobalIndex>(
      std::min(std::cbrt(1.5 * usual_efficiency * gemm_rate * seconds), beyond_any_memory));
}

GlobalIndex rounded_down(GlobalIndex order) { return order < 1024 ? order : order / 256 * 256; }

/// The squarest few, and a single row, in which each rank can have exactly its share.
std::vector<GridShape> grids_to_try(int ranks) {
  std::vector<GridShape> shapes = grid_shapes(ranks);
  if (shapes.size() > most_grids) shapes.erase(shapes.begin() + most_grids - 1, shapes.end() - 1);
  return shapes;
}

/// Updates grow with the cube of the order, and all else about with its square. The trial times the two
/// apart, so that its smallness does not favour small blocks.
TuningRun time_candidate(HplMachine& machine, HplCase wanted, GlobalIndex trial_order,
                         const ProgressCallback& on_progress) {
  const GlobalIndex order = std::exchange(wanted.order, trial_order);
  const std::string phase = fmt::format("trying blocks of {} on a {} x {} grid", wanted.block,
                                        wanted.grid.rows, wanted.grid.columns);
  const auto run = [&] {
    return machine.run(wanted, [&](std::string_view, double) { on_progress(phase, 0); });
  };
  const HplResult first = run(), second = run();
  const HplResult& result = first.seconds < second.seconds ? first : second;
  const double update_rate = machine.losses(wanted, result).shrinking_size;
  const double growth = static_cast<double>(order) / static_cast<double>(trial_order);
  const double updates =
      update_rate > 0 ? std::min(hpl_flops(trial_order) / update_rate, result.seconds) : result.seconds;
  return {wanted, result.seconds, (updates * growth + result.seconds - updates) * growth * growth};
}

}  // namespace

HplCase first_guess(const HplMachine& machine, const Overrides& overrides) {
  constexpr GlobalIndex large = 1'000'000;
  return {
      .order = overrides.order.value_or(0),
      .block = overrides.block.value_or(usual_block(overrides.order.value_or(large), machine.scheduler())),
      .grid = overrides.grid.value_or(grid_shapes(machine.comm().size()).front())};
}

Tuning tune(HplMachine& machine, const Overrides& overrides, const ProgressCallback& on_progress) {
  Tuning tuning{.chosen = first_guess(machine, overrides), .why_this_order = "as asked"};
  HplCase& best = tuning.chosen;
  const double rate = machine.gemm_rate(best.grid);
  if (!overrides.order) {
    const GlobalIndex fits = machine.largest_order(best, memory_fraction);
    const bool by_time = overrides.seconds && order_for(*overrides.seconds, rate) < fits;
    Overrides sized = overrides;
    sized.order = rounded_down(by_time ? order_for(*overrides.seconds, rate) : fits);
    best = first_guess(machine, sized);
    tuning.why_this_order = by_time
                                ? fmt::format("to take about {:g} s", *overrides.seconds)
                                : fmt::format("to fill {:.0f}% of the free memory", 100 * memory_fraction);
  }

  const double trial_seconds =
      std::clamp(trial_fraction * hpl_flops(best.order) / rate, least_trial_seconds, most_trial_seconds);
  const GlobalIndex trial_order = rounded_down(order_for(trial_seconds, rate));
  if (2 * trial_order > best.order || trial_order == 0) return tuning;
  double to_beat = 0;
  const auto consider = [&](const HplCase& candidate) {
    if (machine.largest_order(candidate, (1 + memory_fraction) / 2) < candidate.order) return;
    const auto time = [&](const HplCase& one) {
      return tuning.trials.emplace_back(time_candidate(machine, one, trial_order, on_progress))
          .predicted_seconds;
    };
    if (tuning.trials.empty()) to_beat = (1 - noise) * time(best);
    if (const double seconds = time(candidate); seconds < to_beat) {
      best = candidate;
      to_beat = seconds;
    }
  };
  const HplCase usual = best;
  for (const GridShape& grid :
       overrides.grid ? std::vector<GridShape>() : grids_to_try(machine.comm().size())) {
    if (grid.rows != usual.grid.rows) consider({.order = usual.order, .block = usual.block, .grid = grid});
  }
  for (const Offset block : {usual.block / 2, usual.block * 3 / 2}) {
    if (!overrides.block && block > 0 && block <= machine.scheduler().largest_block())
      consider({.order = usual.order, .block = block, .grid = best.grid});
  }
  return tuning;
}

}  // namespace linden::dense
