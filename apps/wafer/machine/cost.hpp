#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace linden::wafer {

/// Where modelled time goes. The worker is the wafer's host.
enum class Step {
  start,       ///< The problem goes to the worker, which starts the program.
  partition,   ///< The worker cuts data into the PEs' shares.
  send,        ///< Over the host link, to the wafer.
  spread,      ///< x travels along the columns of PEs.
  compute,     ///< Each PE works on its own memory.
  sum,         ///< y is summed along the rows of PEs.
  all_reduce,  ///< Dot products.
  collect,     ///< Over the host link, from the wafer.
  aggregate,   ///< The worker puts results together.
  deliver,     ///< The result goes back to the user's machine.
};

inline constexpr std::array<std::string_view, 10> step_names{
    "start", "partition",  "send",    "spread",    "compute",
    "sum",   "all_reduce", "collect", "aggregate", "deliver"};

constexpr std::string_view name_of(Step step) { return step_names[static_cast<std::size_t>(step)]; }

/// What some work took. Steps never overlap, so costs add.
struct Cost {
  std::array<double, step_names.size()> by_step{};  ///< Modelled seconds.
  std::int64_t cycles = 0;                          ///< Of the steps on the wafer.
  std::int64_t link_bytes = 0;

  double& operator[](Step step) { return by_step[static_cast<std::size_t>(step)]; }
  double operator[](Step step) const { return by_step[static_cast<std::size_t>(step)]; }

  double on_wafer() const { return between(Step::spread, Step::all_reduce); }
  /// All but `start` and `deliver`, which a run pays once, whatever it does.
  double working() const { return between(Step::partition, Step::aggregate); }
  double total() const { return between(Step::start, Step::deliver); }

  Cost& add(const Cost& other, std::int64_t times = 1) {
    for (std::size_t step = 0; step < by_step.size(); ++step)
      by_step[step] += static_cast<double>(times) * other.by_step[step];
    cycles += times * other.cycles;
    link_bytes += times * other.link_bytes;
    return *this;
  }

 private:
  double between(Step first, Step last) const {
    double seconds = 0;
    for (auto step = static_cast<std::size_t>(first); step <= static_cast<std::size_t>(last); ++step)
      seconds += by_step[step];
    return seconds;
  }
};

}  // namespace linden::wafer
