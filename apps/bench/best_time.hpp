#pragma once

#include <algorithm>
#include <limits>

#include "comm/job_meter.hpp"
#include "comm/where.hpp"
#include "core/timer.hpp"
#include "exec/executor.hpp"
#include "linden/layout.hpp"

namespace linden::bench {

/// A timing repeats until both minimums are reached.
struct Repetitions {
  int runs;
  double seconds;
};

/// Whether the executor exists only to check answers, so that short timings are enough.
inline bool is_slow(const Executor& executor) {
  return executor.name() == "reference" || executor.name() == "emulated";
}

struct NoPreparation {
  void operator()() const {}
};

/// The shortest time from all ranks starting `work` to all their executors having finished. `prepare` comes
/// before each run, and is not timed. Collective.
template <class Work, class Prepare = NoPreparation>
double best_time(const Layout& layout, Repetitions repetitions, const Work& work,
                 const Prepare& prepare = {}) {
  const Communicator& comm = comm_of(layout);
  double best = std::numeric_limits<double>::infinity(), spent = 0;
  for (int run = 0; run < repetitions.runs || spent < repetitions.seconds; ++run) {
    prepare();
    executor_of(layout).synchronize();
    comm.barrier();
    const Timer timer;
    work();
    executor_of(layout).synchronize();
    comm.barrier();
    const double seconds = comm.max(timer.seconds());
    best = std::min(best, seconds);
    spent += seconds;
  }
  return best;
}

struct Cost {
  double seconds = 0;  ///< Of the best run.
  Energy energy;       ///< The mean of the runs, as the counters are too coarse for one.
};

/// `best_time`, and the energy. Collective.
template <class Work, class Prepare = NoPreparation>
Cost cost_of(const Layout& layout, Repetitions repetitions, const Work& work, const Prepare& prepare = {}) {
  JobMeter meter(comm_of(layout));
  int runs = 0;
  const double seconds = best_time(layout, repetitions, work, [&] {
    prepare();
    ++runs;
  });
  return {seconds, meter.read() / runs};
}

}  // namespace linden::bench
