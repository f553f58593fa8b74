#pragma once

// The launchers of the CPU, compiled for one SIMD level. A hand-tuned kernel has, in place of a call
// operator,
//   template <class Level> void run(const Launch&) const
// which does the whole launch. `Level` only gives each SIMD level its own copy of that function.

#include "exec/cpu/threads.hpp"

namespace linden::LINDEN_SIMD_LEVEL {
namespace {

struct Level {};

template <class Kernel>
concept HandTuned =
    requires(const Kernel& kernel, const Launch& launch) { kernel.template run<Level>(launch); };

template <class Kernel>
constexpr LocalIndex grain() {
  if constexpr (requires { Kernel::grain; }) return Kernel::grain;
  return least_rows_per_thread;
}

template <class Kernel>
void run_on_threads(const void* bytes, const Launch& launch) {
  int parts = launch.size / grain<Kernel>();
  if (const int threads = parts > 1 ? thread_count() : 1; parts > threads) parts = threads;
  if (parts > kernels::most_parts) parts = kernels::most_parts;
  if (parts < 1) parts = 1;
  const auto cut = [&](int part) {
    constexpr LocalIndex whole_lines = grain<Kernel>() < 64 ? 1 : 16;
    return part == parts ? launch.size
                         : LocalIndex(Offset(launch.size) * part / parts / whole_lines * whole_lines);
  };
  kernels::launch_parts(parts, launch, [&](int part) {
    const Kernel kernel = prepared(unpack<Kernel>(bytes));
    const LocalIndex begin = cut(part), end = cut(part + 1);
    if constexpr (std::is_void_v<ResultOf<Kernel>>) {
#pragma omp simd
      for (LocalIndex i = begin; i < end; ++i) kernel(i);
    } else {
      return kernels::reduce_range(begin, end, kernel);
    }
  });
}

template <class Kernel>
void run_by_itself(const void* bytes, const Launch& launch) {
  const Kernel kernel = unpack<Kernel>(bytes);
  kernel.template run<Level>(launch);
}

/// A family of kernels that needs another loop specialises this.
template <class Kernel>
constexpr Launcher launcher_of = run_on_threads<Kernel>;
template <HandTuned Kernel>
constexpr Launcher launcher_of<Kernel> = run_by_itself<Kernel>;

}  // namespace
}  // namespace linden::LINDEN_SIMD_LEVEL
