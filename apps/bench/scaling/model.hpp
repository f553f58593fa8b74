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
  double seconds;         ///< For one SpMV, iteration or assembly.
  double kernel_seconds;  ///< The part in which the slowest rank's GPU works.
  double jitter_seconds;  ///< The part in which it waits for stragglers.
  bool fits;              ///< Whether each GPU can hold its matrix and vectors.
};

/// For an SpMV, CG or GMRES. There is a share for each rank, and at least one.
Prediction predict(const Cluster& cluster, std::span<const Share> shares, Storage storage,
                   Operation operation, ExchangeOptions::Order order, int steps = steps_in_a_run);

/// Of `quad4` or `hex8` between the grid's nodes.
Prediction predict_assembly(const Cluster& cluster, Stencil grid, int ranks);

}  // namespace linden::bench
