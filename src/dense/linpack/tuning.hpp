#pragma once

#include <optional>

#include "dense/linpack/machine.hpp"

namespace linden::dense {

/// What the user has fixed.
struct Wishes {
  std::optional<GlobalIndex> order;
  std::optional<double> seconds;  ///< That the solve should take, if no order is given.
  std::optional<Offset> block;
  std::optional<GridShape> grid;
};

struct Trial {
  Case tried;
  double seconds = 0;
  double predicted_seconds = 0;  ///< For the real order.
};

struct Tuning {
  Case chosen;
  std::string why_this_order;
  std::vector<Trial> trials;
};

/// The wishes, with the usual choice for all that they leave open but the order.
Case first_guess(const Machine& machine, const Wishes& wishes);

/// Picks the order from the memory or the time, and the grid and the block from trials that together
/// take about a tenth of the run. The machine must have been measured. Collective.
Tuning tune(Machine& machine, const Wishes& wishes, const Watcher& watcher);

}  // namespace linden::dense
