#include "comm/lending.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "comm/polling.hpp"
#include "core/affinity.hpp"
#include "core/parallel.hpp"
#include "core/timer.hpp"
#include "core/trace.hpp"

namespace linden {
namespace {

/// A few milliseconds of work. Starting threads and waking ranks take tenths of one.
constexpr double least_operations = 1e7;

struct Offer {
  cpu_set_t processors;
  int threads;
  int rank;
};

void allow(const cpu_set_t& processors) { sched_setaffinity(0, sizeof processors, &processors); }

/// While it lives, the calling thread's team has the threads and the processors of all the offers.
class BorrowedTeam {
 public:
  explicit BorrowedTeam(const std::vector<Offer>& offers) {
    cpu_set_t joint{};
    int threads = 0;
    for (const Offer& offer : offers) {
      CPU_OR(&joint, &joint, &offer.processors);
      threads += offer.threads;
    }
    // A control group may withhold the others' processors, and threads beyond the processors only slow the
    // rest.
    allow(joint);
    const cpu_set_t granted = allowed_processors();
    allow(own_);
    threads = std::min(threads, CPU_COUNT(&granted));
    if (threads <= thread_count()) return;

    threads_.emplace(threads);
    allow(granted);
    own_affinity_ = set_team_affinity(std::vector(threads, granted));
  }
  BorrowedTeam(const BorrowedTeam&) = delete;
  BorrowedTeam& operator=(const BorrowedTeam&) = delete;

  ~BorrowedTeam() {
    if (!threads_) return;
    allow(own_);
    set_team_affinity(std::move(own_affinity_));
  }

 private:
  cpu_set_t own_ = allowed_processors();
  std::vector<cpu_set_t> own_affinity_;
  std::optional<ThreadScope> threads_;  ///< Empty if nothing was borrowed.
};

/// Wakes the node's other ranks when it ends.
class Alarm {
 public:
  explicit Alarm(const Communicator& node) : node_(node) {
    for (int rank = 1; rank < node.size(); ++rank) calls_.push_back({rank, &signal_, sizeof signal_});
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { node_.start(calls_, {}).reset(); }

 private:
  const Communicator& node_;
  char signal_ = 0;
  std::vector<Message> calls_;
};

/// MPI's own waits spin. Each nap is a small share of the time so far, so waking late costs as little.
void sleep_until_alarm(const Communicator& node) {
  constexpr double share = 1.0 / 32, shortest_seconds = 1e-4, longest_seconds = 1e-2;
  const trace::Span span(trace::Kind::call, "lend the cores");
  char signal = 0;
  const Message call{0, &signal, sizeof signal};
  std::unique_ptr<InFlight> alarm = node.start({}, {&call, 1});
  for (const Timer timer; !poll(alarm);) {
    const double nap = std::clamp(share * timer.seconds(), shortest_seconds, longest_seconds);
    std::this_thread::sleep_for(std::chrono::duration<double>(nap));
  }
}

}  // namespace

void with_lent_cores(const Communicator& comm, double operations, const std::function<void()>& work) {
  const bool first = comm.rank() == 0;
  const Communicator node = operations >= least_operations ? comm.split_by_node() : Communicator();
  std::vector<Offer> offers;
  if (node.size() > 1)
    offers = node.all_gather(Offer{processors_of_this_rank(), thread_count(), comm.rank()});
  const bool lending = !offers.empty() && offers[0].rank == 0;
  if (lending && !first) sleep_until_alarm(node);
  comm.together([&] {
    if (!first) return;
    if (!lending) return work();
    const Alarm alarm(node);
    const BorrowedTeam team(offers);
    work();
  });
}

}  // namespace linden
