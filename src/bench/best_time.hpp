#pragma once

#include <algorithm>
#include <limits>

#include "comm/communicator.hpp"
#include "core/timer.hpp"
#include "exec/executor.hpp"
#include "linden/layout.hpp"

namespace linden::bench {

/// Runs go on until both are reached.
struct Effort {
  int runs;
  double seconds;
};

/// Whether the executor is there to check answers, so that its speed deserves little waiting.
inline bool is_slow(const Executor& executor) {
  return executor.name() == "reference" || executor.name() == "emulated";
}

/// The shortest time from all ranks starting `work` to all their executors having finished. Collective.
template <class Work>
double best_time(const Layout& layout, Effort effort, const Work& work) {
  const Communicator& comm = layout.comm();
  double best = std::numeric_limits<double>::infinity(), spent = 0;
  layout.executor().synchronize();
  for (int run = 0; run < effort.runs || spent < effort.seconds; ++run) {
    comm.barrier();
    const Timer timer;
    work();
    layout.executor().synchronize();
    comm.barrier();
    const double seconds = comm.max(timer.seconds());
    best = std::min(best, seconds);
    spent += seconds;
  }
  return best;
}

}  // namespace linden::bench
