#pragma once

// How many samples each level should have. The least error for the time comes from counts in proportion to
// √(variance / cost).

#include "sampling/run/estimate.hpp"

namespace linden::sampling {

/// Where a run stands. Every level has been sampled.
struct Standing {
  std::span<const LevelTally> levels;
  std::vector<double> paces;  ///< The wall time of a sample on each.
  std::vector<Estimate> estimates;
  bool can_refine = false;
};

struct Allocation {
  std::vector<double> samples;  ///< In all, on each level.
  bool wants_finer_level = false;
};

/// For bias² + standard error² ≤ rmse² in every quantity, or as near as the finest mesh allows.
Allocation allocate_for_error(const Standing& standing, double rmse);

/// For the least error, relative to each quantity's spread, after `seconds` more.
Allocation allocate_for_time(const Standing& standing, double seconds);

}  // namespace linden::sampling
