#pragma once

// Runs the batch kernels on the CPU's threads, with a system in each SIMD lane.

#include "exec/cpu/launchers.hpp"
#include "exec/cpu/simd_lanes.hpp"
#include "solve/batch/kernels/lanes.hpp"

namespace linden::LINDEN_SIMD_LEVEL {
namespace {

template <class Kernel>
void launch_batch(const void* bytes, const Launch& launch) {
  constexpr Offset least_per_thread = 1024;
  const Offset pieces = launch.size / kernels::batch_lanes;
  const Offset worth = kernels::larger<Offset>(pieces / least_per_thread, 1);
  const auto parts = static_cast<int>(kernels::smaller<Offset>(worth, thread_count()));
  kernels::launch_parts(parts, launch, [&](int part) {
    const Kernel kernel = unpack<Kernel>(bytes);
    const Offset begin = pieces * part / parts, end = pieces * (part + 1) / parts;
    for (auto group = static_cast<int>(begin / kernel.items); Offset{group} * kernel.items < end; ++group) {
      const Offset before = Offset{group} * kernel.items;
      const auto last = static_cast<LocalIndex>(kernels::smaller<Offset>(end - before, kernel.items));
      for (auto item = static_cast<LocalIndex>(kernels::larger<Offset>(begin - before, 0)); item < last;
           ++item) {
        for (int lane = 0; lane < kernels::batch_lanes; lane += SimdLanes::width)
          kernel.template run<SimdLanes>({group, item, lane});
      }
    }
  });
}

template <class Kernel>
  requires requires(Kernel kernel) { kernel.items; }
constexpr Launcher launcher_of<Kernel> = launch_batch<Kernel>;

}  // namespace
}  // namespace linden::LINDEN_SIMD_LEVEL
