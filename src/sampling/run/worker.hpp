#pragma once

#include "sampling/level/station.hpp"
#include "sampling/run/tally.hpp"

namespace linden::sampling {

/// A sample's numbers, as workers hand them in: its `Fate`, each quantity on its mesh, and the same on the
/// mesh before, if there is one. All zero until it has run, so that ranks can share them by a sum.
struct Record {
  enum Fate { not_run, solved, retried, failed };
  static int size(int quantities) { return 1 + 2 * quantities; }
};

/// What every worker of a run is told.
struct Orders {
  const std::deque<Level>& levels;
  int first_refinements;
  std::uint64_t seed;
  int quantities;
  bool nodal_moments;
};

/// A thread that runs samples on the processor, or drives a device.
class Worker {
 public:
  Worker(Executor executor, const Orders& orders) : executor_(std::move(executor)), orders_(orders) {}

  const Executor& executor() const { return executor_; }
  /// The samples of a level that it takes side by side.
  int capacity(int level) const;
  /// Takes the memory for a level, so that no task is timed with that.
  void prepare(int level);
  void run(const Span& task, double* records);

  std::int64_t samples = 0;
  double seconds = 0;
  /// Both are for the crew to take away.
  std::vector<Failure> failures;
  std::vector<LevelFields> fields;

 private:
  void run_batch(const Span& batch, double* records);

  Executor executor_;
  const Orders& orders_;
  std::map<int, Station> stations_;
};

}  // namespace linden::sampling
