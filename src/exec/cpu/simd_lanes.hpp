#pragma once

// Runs the kernels of kernels/assembly on threads and SIMD lanes, as wide as the including file's
// compiler flags allow.

#include <omp.h>

#include <utility>

#include "exec/launching.hpp"
#include "kernels/assembly/elements.hpp"

namespace linden {
namespace {  // NOLINT(google-build-namespaces, cert-dcl59-cpp): no two SIMD levels may share this code.

struct SimdLanes {
#if defined(__AVX512F__)
  static constexpr int width = 8;
#elif defined(__AVX__)
  static constexpr int width = 4;
#else
  static constexpr int width = 2;
#endif
  using Real [[gnu::vector_size(width * sizeof(double))]] = double;

  template <class Make>
  LINDEN_HOST_INLINE static Real make(const Make& value) {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) __attribute__((always_inline)) {
      return Real{value(Lane)...};
    }(std::make_integer_sequence<int, width>{});
  }
};

template <class Kernel>
__attribute__((noinline)) typename Kernel::Result run_turn(const Kernel& kernel, Offset turn,
                                                           LocalIndex size) {
  const Offset begin = turn * kernel.elements.turn;
  const Offset end = begin + kernel.elements.turn < size ? begin + kernel.elements.turn : size;
  typename Kernel::Result result{};
  for (Offset item = begin; item < end; item += SimdLanes::width) {
    const int lanes = end - item < SimdLanes::width ? static_cast<int>(end - item) : SimdLanes::width;
    kernel.template run<SimdLanes>(static_cast<LocalIndex>(kernel.elements.first + item), lanes, result);
  }
  return result;
}

/// Threads take turns as they come free; results are combined in the order of the turns.
template <class Kernel>
void run_on_lanes(const Kernel& kernel, const Launch& launch) {
  constexpr Offset most_turns = 1024;
  const Offset turns = (Offset{launch.size} + kernel.elements.turn - 1) / kernel.elements.turn;
  typename Kernel::Result results[most_turns], total{};
  for (Offset first = 0; first < turns; first += most_turns) {
    const Offset count = turns - first < most_turns ? turns - first : most_turns;
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (Offset turn = 0; turn < count; ++turn) results[turn] = run_turn(kernel, first + turn, launch.size);
    for (Offset turn = 0; turn < count; ++turn) combine_into(total, results[turn]);
  }
  deliver(total, launch);
}

}  // namespace
}  // namespace linden
