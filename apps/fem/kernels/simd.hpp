#pragma once

// Runs the element kernels on the CPU's threads, with an element in each SIMD lane.

#include "core/team.hpp"
#include "exec/cpu/simd_lanes.hpp"
#include "exec/launching.hpp"
#include "fem/kernels/elements.hpp"

namespace linden {
namespace {

template <class Kernel>
__attribute__((noinline)) typename Kernel::Result run_chunk(const Kernel& kernel, Offset chunk,
                                                            LocalIndex size) {
  const Offset begin = chunk * kernel.elements.chunk;
  const Offset end = begin + kernel.elements.chunk < size ? begin + kernel.elements.chunk : size;
  typename Kernel::Result result{};
  for (Offset item = begin; item < end; item += SimdLanes::width) {
    const int lanes = end - item < SimdLanes::width ? static_cast<int>(end - item) : SimdLanes::width;
    kernel.template run<SimdLanes>(static_cast<LocalIndex>(kernel.elements.first + item), lanes, result);
  }
  return result;
}

/// Threads take chunks as they come free; results are combined in the order of the chunks.
template <class Kernel>
void run_on_lanes(const Kernel& kernel, const Launch& launch) {
  constexpr Offset most_chunks = 1024;
  const Offset chunks = (Offset{launch.size} + kernel.elements.chunk - 1) / kernel.elements.chunk;
  typename Kernel::Result results[most_chunks], total{};
  for (Offset first = 0; first < chunks; first += most_chunks) {
    const Offset count = chunks - first < most_chunks ? chunks - first : most_chunks;
    for_each_part(static_cast<int>(count),
                  [&](int chunk) { results[chunk] = run_chunk(kernel, first + chunk, launch.size); });
    for (Offset chunk = 0; chunk < count; ++chunk) combine_into(total, results[chunk]);
  }
  deliver(total, launch);
}

}  // namespace
}  // namespace linden
