#pragma once

// A GPU in SimGrid's time. Kernels run at once on the host, and are charged for the arrays that they are
// given.

#include "bench/scaling/cluster.hpp"
#include "exec/executor.hpp"

namespace linden::smpi {

/// `cluster` must outlive the executor.
Executor simulated_gpu(const bench::Cluster& cluster);

/// The calling rank's host is busy for that long.
void spend(double seconds);
double now();

}  // namespace linden::smpi
