#pragma once

#include <mutex>
#include <optional>

#include "sampling/run/tally.hpp"

namespace linden::sampling {

/// What the queue knows of one worker on one level.
struct Ability {
  double speed = 0;  ///< Measured samples a second; zero if not yet known.
  int grain = 1;     ///< Tasks are multiples of this; zero if the level does not fit the worker's memory.
  int capacity = 1;  ///< The samples that it takes side by side.
};

/// One rank's share of a round. Each worker draws tasks that suit its speed, and smaller ones towards the
/// end, so that all finish together. Any thread may call it.
class Queue {
 public:
  /// `abilities` is [worker][level].
  Queue(std::vector<Span> spans, std::vector<std::vector<Ability>>& abilities)
      : spans_(std::move(spans)), abilities_(abilities), working_(abilities.size(), true) {}

  /// None if the worker should stop: nothing is left that it could finish within `seconds_left`, and before
  /// much faster workers would.
  std::optional<Span> draw(int worker, double seconds_left);
  void report(int worker, const Span& task, double seconds);

 private:
  /// For the working ones to do all that is left. Levels of which they have no measure are left out.
  double seconds_to_finish(int except) const;
  bool is_better_left_to_others(int worker, int level) const;

  std::mutex mutex_;
  std::vector<Span> spans_;
  std::vector<std::vector<Ability>>& abilities_;
  std::vector<bool> working_;
};

}  // namespace linden::sampling
