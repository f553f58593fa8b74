#include "sampling/run/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace linden::sampling {
namespace {

/// The slope of log₂ `value(level)` by least squares, over the levels after the first where it is positive.
template <class Value>
std::optional<double> slope(std::span<const LevelTally> levels, const Value& value) {
  double n = 0, x = 0, y = 0, xx = 0, xy = 0;
  for (std::size_t l = 1; l < levels.size(); ++l) {
    const double at = static_cast<double>(l), height = std::log2(value(levels[l]));
    if (!std::isfinite(height)) continue;
    ++n;
    x += at;
    y += height;
    xx += at * at;
    xy += at * height;
  }
  if (n < 2) return std::nullopt;
  return (n * xy - x * y) / (n * xx - x * x);
}

}  // namespace

std::span<const LevelTally> usable_levels(const RunTally& tally) {
  return {tally.levels.begin(),
          std::ranges::find_if(tally.levels, [](const LevelTally& level) { return level.samples < 2; })};
}

Estimate estimate(std::span<const LevelTally> levels, std::size_t quantity, int order) {
  const auto difference = [&](const LevelTally& level) { return level.quantities[quantity].difference; };
  Estimate result;
  for (const LevelTally& level : levels) {
    const PairMoments& pair = level.quantities[quantity];
    result.mean += pair.difference.mean;
    result.variance +=
        &level == levels.data() ? pair.difference.variance() : pair.fine.variance() - pair.coarse.variance();
    result.standard_error += pair.difference.mean_variance();
  }
  result.variance = std::max(result.variance, 0.0);
  result.standard_error = std::sqrt(result.standard_error);
  if (levels.size() < 2) return result;

  result.variance_rate =
      slope(levels, [&](const LevelTally& level) { return 1 / difference(level).variance(); });
  result.mean_rate = slope(levels, [&](const LevelTally& level) {
    const Moments y = difference(level);
    return y.mean * y.mean > 4 * y.mean_variance() ? 1 / std::abs(y.mean) : 0;  // Else it may be only noise.
  });
  // |E[Y]| ≤ √E[Y²], so the mean falls at least half as fast as the variance.
  const double least_rate = result.variance_rate ? *result.variance_rate / 2 : 1;
  const double fall = std::exp2(std::clamp(result.mean_rate.value_or(least_rate), 0.5, 2.0 * order));
  // The last mean may be small by chance, or as it changes sign, so the one before it gives a lower bound.
  const Moments last = difference(levels.back());
  const double expected = levels.size() > 2 ? std::abs(difference(levels[levels.size() - 2]).mean) / fall : 0;
  result.bias = std::max(std::abs(last.mean), expected / 2) / (fall - 1);
  result.bias_error = std::sqrt(last.mean_variance()) / (fall - 1);
  return result;
}

std::optional<double> cost_rate(std::span<const LevelTally> levels) {
  return slope(levels,
               [](const LevelTally& level) { return level.seconds / static_cast<double>(level.samples); });
}

}  // namespace linden::sampling
