#pragma once

#include <mutex>
#include <optional>

#include "sampling/run/tally.hpp"

namespace linden::sampling {

/// The measured speed and the task sizes of one worker on one level.
struct WorkerThroughput {
  double speed = 0;  ///< Measured samples a second; zero if not yet known.
  int grain = 1;     ///< Tasks are multiples of this; zero if the level does not fit the worker's memory.
  int capacity = 1;  ///< The samples in one batch.
};

/// One rank's share of a round. Each worker draws tasks that suit its speed, and smaller ones towards the
/// end, so that all finish together. Any thread may call it.
class TaskQueue {
 public:
  /// `throughputs` is [worker][level].
  TaskQueue(std::vector<SampleRange> spans, std::vector<std::vector<WorkerThroughput>>& throughputs)
      : spans_(std::move(spans)), throughputs_(throughputs), working_(throughputs.size(), true) {}

  /// The next task. Empty if the worker should stop, because no task would end within `seconds_left` and
  /// before much faster workers empty the queue.
  std::optional<SampleRange> draw(int worker, double seconds_left);
  void report(int worker, const SampleRange& task, double seconds);

 private:
  /// The time for the active workers, but for `except`, to empty the queue. Unmeasured levels count as zero.
  double seconds_to_finish(int except) const;
  bool is_better_left_to_others(int worker, int level) const;

  std::mutex mutex_;
  std::vector<SampleRange> spans_;
  std::vector<std::vector<WorkerThroughput>>& throughputs_;
  std::vector<bool> working_;
};

}  // namespace linden::sampling
