#pragma once

#include <optional>

#include "linpack/machine.hpp"

namespace linden::dense {

/// What the user has fixed.
struct Overrides {
  std::optional<GlobalIndex> order;
  std::optional<double> seconds;  ///< That the solve should take, if no order is given.
  std::optional<Offset> block;
  std::optional<GridShape> grid;
};

struct TuningRun {
  HplCase tried;
  double seconds = 0;
  double predicted_seconds = 0;  ///< For the real order.
};

struct Tuning {
  HplCase chosen;
  std::string why_this_order;
  std::vector<TuningRun> trials;
};

/// The overrides, with defaults for the block size and the grid.
HplCase first_guess(const HplMachine& machine, const Overrides& overrides);

/// Picks the order from the memory or the time, and the grid and the block from trials that together
/// take about a tenth of the run. The machine must have been measured. Collective.
Tuning tune(HplMachine& machine, const Overrides& overrides, const ProgressCallback& on_progress);

}  // namespace linden::dense
