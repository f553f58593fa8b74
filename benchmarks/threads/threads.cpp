// threads SYSTEM REPEATS [--threads N] [--set KEY=VALUE]...: counts the work of the busiest of N threads in
// each phase of a solve, on one core. Prints one JSON object.
//
// The parts of each parallel region run one after another, and each is charged the processor time that it
// took. A region costs what its busiest thread would have done, and the code between regions counts in full.
// That leaves out waking and waiting, and the threads' contention for memory.

#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <ctime>
#include <iostream>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/team.hpp"
#include "core/trace.hpp"
#include "linden/linden.hpp"

namespace {

using namespace linden;
using Clock = std::chrono::steady_clock;

double processor_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// Return addresses, innermost first, and then nulls.
using Stack = std::array<void*, 24>;

/// A parallel region, or the serial code between two.
struct Stretch {
  Clock::time_point begin, end;
  Stack callers;  ///< Of a parallel region.
  int threads;
  std::vector<double> parts;  ///< Their processor seconds.

  /// Each part goes to the thread that is free first.
  double busiest() const {
    std::vector<double> loads(threads, 0.0);
    for (const double seconds : parts) *std::ranges::min_element(loads) += seconds;
    return std::ranges::max(loads);
  }
};

/// Records a run as stretches, in place of the team.
class Ledger {
 public:
  static void open() {
    stretches_.clear();
    start_stretch();
    in_serial_code = true;
    replace_team(run_region);
  }

  static std::vector<Stretch> close() {
    replace_team(nullptr);
    in_serial_code = false;
    end_stretch({}, 1, {lap()});
    return std::move(stretches_);
  }

  static inline std::atomic<bool> in_serial_code = false;

 private:
  static void run_region(int parts, int threads, PartBody body, const void* context) {
    in_serial_code = false;
    end_stretch({}, 1, {lap()});
    std::vector<double> seconds(parts);
    start_stretch();
    for (int part = 0; part < parts; ++part) {
      body(context, part);
      seconds[part] = lap();
    }
    Stack callers{};
    backtrace(callers.data(), static_cast<int>(callers.size()));
    end_stretch(callers, threads, std::move(seconds));
    start_stretch();
    in_serial_code = true;
  }

  static double lap() {
    const double before = std::exchange(mark_, processor_seconds());
    return mark_ - before;
  }
  static void start_stretch() {
    begin_ = Clock::now();
    lap();
  }
  static void end_stretch(const Stack& callers, int threads, std::vector<double> parts) {
    stretches_.push_back({begin_, Clock::now(), callers, threads, std::move(parts)});
  }

  static inline std::vector<Stretch> stretches_;
  static inline Clock::time_point begin_;
  static inline double mark_ = 0;
};

/// Samples the call stack of the serial code while it lives.
class Sampler {
 public:
  Sampler() {
    stacks_.resize(1 << 16);
    backtrace(stacks_[0].data(), 1);  // The first call loads a library, which a handler must not do.
    struct sigaction action{};
    action.sa_handler = take_sample;
    action.sa_flags = SA_RESTART;
    sigaction(SIGPROF, &action, nullptr);
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGPROF;
    constexpr timespec interval{.tv_sec = 0, .tv_nsec = 250'000};
    constexpr itimerspec schedule{interval, interval};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) throw Error("there is no timer for sampling");
    timer_settime(timer_, 0, &schedule, nullptr);
  }
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() { timer_delete(timer_); }

  static std::span<const Stack> stacks() { return {stacks_.data(), taken_}; }

 private:
  static void take_sample(int /*signal*/) {
    if (!Ledger::in_serial_code || taken_ == stacks_.size()) return;
    Stack& stack = stacks_[taken_++];
    backtrace(stack.data(), static_cast<int>(stack.size()));
  }

  static inline std::vector<Stack> stacks_;
  static inline std::atomic<std::size_t> taken_ = 0;
  timer_t timer_{};
};

struct Run {
  std::vector<Stretch> stretches;
  Clock::time_point origin;  ///< Of the trace.
  std::vector<trace::Event> events;
  Result result;
};

Run solve(const Context& context, const Matrix<double>& A, const Vector<double>& b) {
  Vector<double> x(b.layout(), 0.0);
  Run run;
  trace::start(1 << 12);
  run.origin = Clock::now();
  Ledger::open();
  const auto solver = make_solver(A, context.options());
  run.result = solver->solve(b, x);
  run.stretches = Ledger::close();
  run.events = trace::stop().events;
  if (!run.result.converged()) throw Error(run.result.message);
  return run;
}

/// Every run makes the same regions. One interrupt in a part would pass for imbalance, so each part keeps its
/// least time.
void keep_least(Run& run, const Run& again) {
  const auto alike = [](const Stretch& a, const Stretch& b) { return a.parts.size() == b.parts.size(); };
  if (!std::ranges::equal(run.stretches, again.stretches, alike))
    throw Error("two runs made different regions");
  for (std::size_t k = 0; k < run.stretches.size(); ++k) {
    std::vector<double>& parts = run.stretches[k].parts;
    for (std::size_t part = 0; part < parts.size(); ++part)
      parts[part] = std::min(parts[part], again.stretches[k].parts[part]);
  }
}

/// A stretch that lies partly between `begin` and `end` counts in proportion.
Json work_between(const Run& run, Clock::time_point begin, Clock::time_point end) {
  double serial = 0, parallel = 0;
  for (const Stretch& stretch : run.stretches) {
    const std::chrono::duration<double> overlap = std::min(end, stretch.end) - std::max(begin, stretch.begin);
    if (overlap.count() <= 0) continue;
    (stretch.threads > 1 ? parallel : serial) +=
        stretch.busiest() * (overlap / (stretch.end - stretch.begin));
  }
  return Json::object({{"serial", serial}, {"parallel", parallel}});
}

Json phases_of(const Run& run) {
  Json phases = Json::array();
  for (const trace::Event& event : run.events) {
    if (event.kind != trace::Kind::phase) continue;
    Json phase = work_between(run, run.origin + std::chrono::nanoseconds(event.begin),
                              run.origin + std::chrono::nanoseconds(event.end));
    phase.set("name", event.name);
    phases.append(std::move(phase));
  }
  return phases;
}

/// The addresses in the program's file, as `addr2line` takes them. The first frame is the benchmark's own.
Json file_addresses(const Stack& stack) {
  Json addresses = Json::array();
  for (const void* code : std::span(stack).subspan(1)) {
    if (!code) break;
    addresses.append(
        static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(code) - _r_debug.r_map->l_addr));
  }
  return addresses;
}

Json regions_of(const Run& run) {
  struct Work {
    double busiest = 0, all = 0;
  };
  std::map<Stack, Work> by_callers;
  for (const Stretch& stretch : run.stretches) {
    if (stretch.threads == 1) continue;
    Work& work = by_callers[stretch.callers];
    work.busiest += stretch.busiest();
    work.all += std::reduce(stretch.parts.begin(), stretch.parts.end());
  }
  Json regions = Json::array();
  for (const auto& [callers, work] : by_callers)
    regions.append(
        Json::object({{"stack", file_addresses(callers)}, {"busiest", work.busiest}, {"all", work.all}}));
  return regions;
}

Json sampled_stacks() {
  Json stacks = Json::array();
  for (const Stack& stack : Sampler::stacks()) stacks.append(file_addresses(stack));
  return stacks;
}

}  // namespace

int main(int argc, char** argv) try {
  const Context context(argc, argv);
  const int repeats = argc > 2 ? std::stoi(argv[2]) : 0;
  if (repeats < 1 || context.ranks() > 1)
    throw InputError("usage, on one rank: threads SYSTEM REPEATS [--threads N] [--set KEY=VALUE]...");
  const Matrix<double> A = read_matrix<double>(context, argv[1]);
  const Vector<double> b = read_vector<double>(A.layout(), argv[1]);

  // The first run touches the memory and makes what is made once, so it is not counted.
  solve(context, A, b);
  Run run = solve(context, A, b);
  for (int repeat = 1; repeat < repeats; ++repeat) keep_least(run, solve(context, A, b));
  if (context.threads() > 1) {
    const Sampler sampler;
    solve(context, A, b);
  }
  std::cout << Json::object({{"method", run.result.method},
                             {"iterations", run.result.iterations},
                             {"whole", work_between(run, run.origin, run.stretches.back().end)},
                             {"phases", phases_of(run)},
                             {"regions", regions_of(run)},
                             {"stacks", sampled_stacks()}})
                   .dump()
            << '\n';
} catch (const std::exception& error) {
  std::cerr << "threads: " << error.what() << '\n';
  return 1;
}
