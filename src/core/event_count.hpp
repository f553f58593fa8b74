#pragma once

// How Linden's threads wait for each other.

#include <atomic>
#include <chrono>
#include <cstdint>

namespace linden {

/// The spinning stage of one wait. Parallel regions follow each other within microseconds, and waking a
/// thread takes tens of them, so a thread spins for as long as nothing else wants its core.
class Spinner {
 public:
  /// Pauses briefly. False once the thread should sleep instead.
  bool spin();

  /// Whether the calling thread spins at all. It should not if its team has more threads than processors.
  static void allow(bool allowed);

 private:
  using Clock = std::chrono::steady_clock;

  unsigned turns_ = 0;
  Clock::time_point start_, next_yield_;
};

/// Lets threads wait for a condition on atomic variables, without a lock (Reed and Kanodia 1979). Whoever
/// makes the condition true does so with sequential consistency, and then calls `notify`.
class EventCount {
 public:
  /// A long wait calls `errand`, if there is one, every few milliseconds.
  template <class Condition>
  void await(const Condition& condition, void (*errand)() = nullptr) {
    Spinner spinner;
    do {
      if (condition()) return;
    } while (spinner.spin());
    while (!condition()) {
      const std::uint32_t seen = word_.fetch_or(has_sleepers) | has_sleepers;
      if (condition()) return;
      sleep(seen, /*briefly=*/errand != nullptr);
      if (errand) errand();
    }
  }

  /// Costs one load unless a thread sleeps.
  void notify() {
    if (word_.load() & has_sleepers) wake();
  }

 private:
  static constexpr std::uint32_t has_sleepers = 1;

  void sleep(std::uint32_t seen, bool briefly);
  void wake();

  std::atomic<std::uint32_t> word_ = 0;  ///< Twice the number of wakings, plus `has_sleepers`.
};

}  // namespace linden
