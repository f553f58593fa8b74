#pragma once

#include <functional>

#include "linden/json.hpp"
#include "sampling/run/queue.hpp"
#include "sampling/run/worker.hpp"

namespace linden::sampling {

/// The workers of all ranks. A sample runs whole on one of them, so they meet only between rounds.
class Crew {
 public:
  /// One of the `threads` drives `device`, unless that is a processor. `bytes` is this rank's memory.
  Crew(Communicator comm, const Executor& device, int threads, double bytes, const Orders& orders);

  /// Over all ranks.
  int size() const { return size_; }
  /// For the level that was added to the orders last. Throws if it does not fit the memory. Collective.
  void add_level();
  /// The wall time of one sample when all workers are on its level; zero until one has run.
  double pace(int level) const { return paces_[level]; }
  /// The time of the least task there.
  double grain_seconds(int level) const;

  struct Watch {
    std::function<double()> seconds_left;  ///< No task starts that would take longer. Any thread asks.
    std::function<void()> tick;            ///< Now and then, on the calling thread.
  };
  /// Runs the samples, and adds them to the tally in their own order, so that its bits do not depend on who
  /// ran which. Returns how many there was time for. Collective.
  std::int64_t run(const std::vector<Span>& round, const Watch& watch, Tally& tally);
  /// Moves the workers' nodal moments into the tally. Collective.
  void collect_fields(Tally& tally);
  /// What each kind of worker has done. Collective.
  Json report() const;

 private:
  std::vector<Span> my_share(const std::vector<Span>& round) const;
  void measure_speeds();
  void collect_failures(Tally& tally);

  Communicator comm_;
  const Orders& orders_;
  std::deque<Worker> workers_;
  int size_;
  double spare_bytes_;
  std::vector<std::vector<Ability>> abilities_;   ///< [worker][level]
  std::vector<std::vector<double>> rank_speeds_;  ///< [level][rank]; guessed for workers not yet measured.
  std::vector<double> paces_;
};

}  // namespace linden::sampling
