#include "core/event_count.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <ctime>

namespace linden {
namespace {

using namespace std::chrono_literals;

/// About what sleeping and waking cost, and fifty times a yield that finds no other thread.
constexpr auto time_between_yields = 20us;
/// After a serial stretch this long, waking a large team adds only a few per cent.
constexpr auto longest_spin = 5ms;
/// A yield that takes this long gave the core to a thread that does not give it back.
constexpr auto long_yield = 200us;
/// A thread that finds its core taken sleeps through its waits for this many times as long as it was away.
constexpr int retreat_factor = 8;
constexpr auto longest_retreat = 50ms;

thread_local bool may_spin = true;
thread_local std::chrono::steady_clock::time_point core_is_shared_until;

bool is_passive() {
  static const bool passive = [] {
    const char* policy = std::getenv("OMP_WAIT_POLICY");
    return policy && strcasecmp(policy, "passive") == 0;
  }();
  return passive;
}

void relax_processor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

void Spinner::allow(bool allowed) { may_spin = allowed; }

// Yielding alone would not do beside a thread that spins, as those of a BLAS do: each yield would forfeit a
// time slice, whereas a thread that is woken from sleep takes the core at once.
bool Spinner::spin() {
  constexpr unsigned turns_between_clock_readings = 32;
  if (turns_ == 0 && (!may_spin || is_passive())) return false;
  relax_processor();
  if (++turns_ % turns_between_clock_readings != 0) return true;

  const Clock::time_point now = Clock::now();
  if (turns_ == turns_between_clock_readings) {
    start_ = now;
    next_yield_ = now + time_between_yields;
  }
  if (now < next_yield_) return true;
  if (now < core_is_shared_until || now - start_ > longest_spin) return false;

  sched_yield();
  const Clock::time_point back = Clock::now();
  next_yield_ = back + time_between_yields;
  if (back - now < long_yield) return true;
  core_is_shared_until = back + std::min<Clock::duration>(retreat_factor * (back - now), longest_retreat);
  return false;
}

// std::atomic::wait has no time limit, and yields before it sleeps.
void EventCount::sleep(std::uint32_t seen, bool briefly) {
  constexpr timespec nap{.tv_sec = 0, .tv_nsec = 5'000'000};
  syscall(SYS_futex, &word_, FUTEX_WAIT_PRIVATE, seen, briefly ? &nap : nullptr, nullptr, 0);
}

void EventCount::wake() {
  std::uint32_t seen = word_.load();
  // If the exchange fails, another thread is doing the waking.
  if ((seen & has_sleepers) && word_.compare_exchange_strong(seen, seen + 1))
    syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace linden
