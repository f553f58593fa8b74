#pragma once

// Running means and variances that lose no digits when the mean is large (Welford 1962; Chan et al. 1979).

#include <span>

#include "comm/communicator.hpp"
#include "linden/types.hpp"

namespace linden::sampling {

struct Moments {
  double count = 0, mean = 0;
  double squares = 0;  ///< Of the deviations from the mean.

  void add(double value) {
    const double change = value - mean;
    ++count;
    mean += change * (1 / count);
    squares += change * (value - mean);
  }
  double variance() const { return count > 1 ? squares / (count - 1) : 0; }
  /// The square of the mean's standard error.
  double mean_variance() const { return count > 1 ? variance() / count : 0; }
};

/// The same at each node. The arrays are empty until there is a sample.
struct NodalMoments {
  double count = 0;
  HostVector<double> mean, squares;

  /// Adds the `chosen` samples of a batch with `rows` nodes.
  void add(std::span<const double> batch, Offset rows, std::span<const int> chosen);
  void merge(const NodalMoments& other);
  /// Merges those of all ranks. Collective.
  void merge_ranks(const Communicator& comm);
  double variance(Offset node) const { return count > 1 ? squares[node] / (count - 1) : 0; }
};

}  // namespace linden::sampling
