#pragma once

// The time of an operation on a cluster of GPUs, from the launches, waits and messages that Linden's code
// makes. `make check-model` runs that code on a simulated cluster, to show that the two agree.

#include <span>

#include "bench/scaling/cluster.hpp"
#include "bench/scaling/operation.hpp"
#include "bench/scaling/shares.hpp"
#include "comm/exchange_options.hpp"

namespace linden::bench {

struct Storage {
  double bytes_per_entry;  ///< Of the owned block, with its indices.
  int bytes_per_value = sizeof(double);
};

struct Prediction {
  double seconds;         ///< For one product or iteration, of which on the slowest rank
  double kernel_seconds;  ///< the GPU works this long,
  double jitter_seconds;  ///< and waits this long for stragglers.
  bool fits;              ///< Whether each GPU can hold its matrix and vectors.
};

/// There is a share for each rank, and at least one.
Prediction predict(const Cluster& cluster, std::span<const Share> shares, Storage storage,
                   Operation operation, ExchangeOptions::Order order, int steps = steps_in_a_run);

}  // namespace linden::bench
