#pragma once

// The multilevel Monte Carlo (MLMC) estimator (Giles 2015): the first level's mean, plus the mean of each
// later level's difference from the one before. With one level it is plain Monte Carlo.

#include <optional>

#include "sampling/run/tally.hpp"

namespace linden::sampling {

struct Estimate {
  double mean = 0, variance = 0, standard_error = 0;
  /// What finer meshes would still add, as the last differences suggest, and the standard error of that.
  /// Zero with one level.
  double bias = 0, bias_error = 0;
  /// Giles's α and β: the powers of two by which the differences' means and variances fall from level to
  /// level.
  std::optional<double> mean_rate, variance_rate;

  double bias_bound() const { return bias + bias_error; }
};

/// The levels from the first on that have samples enough for a variance.
std::span<const LevelTally> usable_levels(const RunTally& tally);

/// `order` is that of the elements. The rate of the bias is capped at twice the order.
Estimate estimate(std::span<const LevelTally> levels, std::size_t quantity, int order);

/// Giles's γ: the power of two by which a sample's time grows from level to level.
std::optional<double> cost_rate(std::span<const LevelTally> levels);

}  // namespace linden::sampling
