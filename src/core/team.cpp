#include "core/team.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "core/affinity.hpp"
#include "core/event_count.hpp"
#include "core/parallel.hpp"
#include "core/poll.hpp"
#include "core/signals.hpp"
#include "core/subnormals.hpp"

namespace linden {
namespace {

/// Two cache lines, since processors fetch them in pairs.
constexpr std::size_t no_false_sharing = 128;

class Team;

/// It has no destructor, so it may be used at any time in a thread's life.
struct ThisThread {
  Team* team = nullptr;
  TeamStandIn stand_in = nullptr;
  int number = 0;
  bool in_part = false;
  bool is_ending = false;
};
thread_local ThisThread this_thread;

/// What OMP_STACKSIZE asks for, or zero.
std::size_t wanted_stack_bytes() {
  const char* text = std::getenv("OMP_STACKSIZE");
  if (!text) return 0;
  char* unit = nullptr;
  const std::size_t count = std::strtoull(text, &unit, 10);
  while (*unit == ' ') ++unit;
  const std::size_t power = std::string_view("BKMG").find(static_cast<char>(std::toupper(*unit)));
  return count << (power == std::string_view::npos ? 10 : 10 * power);
}

/// Marks the calling thread as working on parts. A BLAS that one of them calls then starts no threads either.
class InParts {
 public:
  InParts() { this_thread.in_part = true; }
  InParts(const InParts&) = delete;
  InParts& operator=(const InParts&) = delete;
  ~InParts() { this_thread.in_part = was_in_part_; }

 private:
  bool was_in_part_ = this_thread.in_part;
  ThreadScope one_thread_{1};
};

struct Region {
  PartBody body;
  const void* context;
  int parts, threads;
  std::uint64_t floating_point_mode;  ///< The caller's, so that a part gives the same bits on any thread.
  bool may_spin;
};

/// A thread of a team, and the one cache line through which it gets its work and reports back.
struct alignas(no_false_sharing) Worker {
  enum class State { idle, offered, working, dismissed };

  /// Both the worker and the team's caller may try this, and one succeeds.
  bool take_offer(State next) {
    State expected = State::offered;
    return state.load() == expected && state.compare_exchange_strong(expected, next);
  }

  std::atomic<State> state = State::idle;
  EventCount called;
  Region region{};
  Team* team = nullptr;
  int number = 0;
  pthread_t handle{};
};

class Team {
 public:
  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() { shrink_to(1); }

  /// Returns how many of `threads` there are, counting the caller.
  int start(int threads) {
    if (threads > size() && size() < most_threads_) grow_to(threads);
    if (const int count = thread_count(); count != placed_for_) place(count);
    return std::min(threads, size());
  }

  std::vector<cpu_set_t> set_affinity(std::vector<cpu_set_t> sets) {
    const auto same = [](const cpu_set_t& a, const cpu_set_t& b) { return CPU_EQUAL(&a, &b); };
    if (!std::ranges::equal(sets, affinity_, same)) placed_for_ = 0;
    return std::exchange(affinity_, std::move(sets));
  }

  void run(int parts, int threads, PartBody body, const void* context) {
    const Region region{body, context, parts, threads, FlushSubnormals::mode(), threads <= processors_};
    if (parts > threads) next_part_.store(threads, std::memory_order_relaxed);
    Spinner::allow(region.may_spin);
    offer(region);
    work(region, 0);
    // A thread that is asleep, or has lost its core to another program, holds nobody up.
    for (int number = threads - 1; number > 0; --number) {
      if (worker(number).take_offer(Worker::State::idle)) work(region, number);
    }
    for (int number = 1; number < threads; ++number)
      finished_.await([&state = worker(number).state] { return state == Worker::State::idle; }, answer_polls);
    answer_polls();
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  int size() const { return static_cast<int>(workers_.size()) + 1; }
  Worker& worker(int number) { return *workers_[number - 1]; }

  // Plain stores and one fence let the cache misses of all the workers' lines overlap.
  void offer(const Region& region) {
    for (int number = 1; number < region.threads; ++number) {
      worker(number).region = region;
      worker(number).state.store(Worker::State::offered, std::memory_order_release);
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (int number = 1; number < region.threads; ++number) worker(number).called.notify();
  }

  void work(const Region& region, int first_part) noexcept {
    for (int part = first_part; part < region.parts;) {
      try {
        region.body(region.context, part);
      } catch (...) {
        keep_error(part);
      }
      part = region.parts > region.threads ? next_part_++ : region.parts;
    }
  }

  void keep_error(int part) {
    const std::lock_guard lock(error_mutex_);
    if (error_ && failed_part_ < part) return;
    error_ = std::current_exception();
    failed_part_ = part;
  }

  void serve(Worker& self) {
    this_thread.number = self.number;
    const InParts in_parts;
    Spinner::allow(false);
    while (true) {
      self.called.await([&] { return self.state != Worker::State::idle; });
      if (self.state == Worker::State::dismissed) return;
      if (!self.take_offer(Worker::State::working)) continue;
      FlushSubnormals::set_mode(self.region.floating_point_mode);
      Spinner::allow(self.region.may_spin);
      work(self.region, self.number);
      self.state = Worker::State::idle;
      finished_.notify();
    }
  }

  bool add_worker() {
    auto added = std::make_unique<Worker>();
    added->team = this;
    added->number = size();
    const auto main = [](void* argument) -> void* {
      Worker& self = *static_cast<Worker*>(argument);
      self.team->serve(self);
      return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (const std::size_t bytes = wanted_stack_bytes()) pthread_attr_setstacksize(&attributes, bytes);
    const bool started = pthread_create(&added->handle, &attributes, main, added.get()) == 0;
    pthread_attr_destroy(&attributes);
    if (started) workers_.push_back(std::move(added));
    return started;
  }

  void grow_to(int threads) {
    workers_.reserve(threads);
    placed_for_ = 0;
    const BlockedSignals blocked;
    while (size() < std::min(threads, most_threads_)) {
      if (add_worker()) continue;
      // The stacks may have taken the last of the address space, and the work needs some too.
      most_threads_ = (size() + 1) / 2;
      shrink_to(most_threads_);
    }
  }

  void shrink_to(int threads) {
    for (; size() > threads; workers_.pop_back()) {
      Worker& last = *workers_.back();
      last.state = Worker::State::dismissed;
      last.called.notify();
      pthread_join(last.handle, nullptr);
    }
  }

  void place(int threads) {
    const std::vector<cpu_set_t> sets =
        std::ssize(affinity_) == threads ? affinity_ : default_affinity(threads);
    cpu_set_t all = allowed_processors();
    for (int number = 1; number < std::min(size(), threads); ++number) {
      pthread_setaffinity_np(worker(number).handle, sizeof(cpu_set_t), &sets[number]);
      CPU_OR(&all, &all, &sets[number]);
    }
    processors_ = CPU_COUNT(&all) > 0 ? CPU_COUNT(&all) : INT_MAX;
    placed_for_ = threads;
  }

  std::vector<std::unique_ptr<Worker>> workers_;
  int most_threads_ = omp_get_thread_limit();
  std::vector<cpu_set_t> affinity_;
  int placed_for_ = 0;  ///< The thread count for which the workers were given their processors.
  int processors_ = 0;  ///< How many the team may run on.

  alignas(no_false_sharing) EventCount finished_;
  alignas(no_false_sharing) std::atomic<int> next_part_ = 0;
  std::mutex error_mutex_;
  std::exception_ptr error_;
  int failed_part_ = 0;
};

/// Ends a thread's team with the thread. What runs after that, such as an exit handler, gets one thread.
struct TeamOwner {
  TeamOwner() = default;
  TeamOwner(const TeamOwner&) = delete;
  TeamOwner& operator=(const TeamOwner&) = delete;
  ~TeamOwner() {
    this_thread.is_ending = true;
    // If a part has called `exit`, the others may still be at work.
    if (!this_thread.in_part) delete std::exchange(this_thread.team, nullptr);
  }
};

Team& own_team() {
  if (!this_thread.team) {
    // A child of `fork` has none of the workers, so it cannot join them, and abandons their team.
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { this_thread.team = nullptr; });
    thread_local const TeamOwner owner;
    this_thread.team = new Team;
  }
  return *this_thread.team;
}

/// Like a team, it runs every part even if one fails.
void run_one_by_one(int parts, PartBody body, const void* context) {
  std::exception_ptr error;
  for (int part = 0; part < parts; ++part) {
    try {
      body(context, part);
    } catch (...) {
      if (!error) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace

int thread_count() { return this_thread.in_part || omp_in_parallel() ? 1 : omp_get_max_threads(); }

int thread_number() { return this_thread.number; }

int start_threads(int threads) {
  threads = std::min(threads, thread_count());
  if (threads <= 1 || this_thread.is_ending) return 1;
  return this_thread.stand_in ? threads : own_team().start(threads);
}

std::vector<cpu_set_t> set_team_affinity(std::vector<cpu_set_t> sets) {
  if (this_thread.in_part || this_thread.is_ending) return {};
  return own_team().set_affinity(std::move(sets));
}

void run_parts(int parts, PartBody body, const void* context) {
  if (parts == 1) return body(context, 0);
  const int threads = start_threads(parts);
  if (threads == 1) return run_one_by_one(parts, body, context);
  const InParts in_parts;
  if (this_thread.stand_in) return this_thread.stand_in(parts, threads, body, context);
  this_thread.team->run(parts, threads, body, context);
}

void replace_team(TeamStandIn stand_in) { this_thread.stand_in = stand_in; }

}  // namespace linden
