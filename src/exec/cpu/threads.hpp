#pragma once

#include "core/team.hpp"
#include "exec/launching.hpp"

namespace linden::kernels::inline LINDEN_SIMD_LEVEL {

inline constexpr int most_parts = 512;

/// Each SIMD level needs its own copy of this, so `for_each_part` will not do.
template <class Body>
void call_part(const void* body, int part) {
  (*static_cast<const Body*>(body))(part);
}

/// Runs `body(part)` for each part of a launch. What the calls return is combined in the order of the
/// parts.
template <class Body>
void launch_parts(int parts, const Launch& launch, const Body& body) {
  using Result = decltype(body(0));
  if constexpr (std::is_void_v<Result>) {
    if (parts == 1) return body(0);
    run_parts(parts, call_part<Body>, &body);
  } else {
    Result partial[most_parts], total{};
    launch_parts(parts, launch, [&](int part) { partial[part] = body(part); });
    for (int part = 0; part < parts; ++part) combine_into(total, partial[part]);
    if (launch.result) deliver(total, launch);
  }
}

/// Combines `item(i)` over [begin, end) in independent lanes, which the compiler makes SIMD.
template <class Item>
LINDEN_HOST_INLINE ResultOf<Item> reduce_range(LocalIndex begin, LocalIndex end, const Item& item) {
  using Result = ResultOf<Item>;
  using Op = typename Result::Operation;
  constexpr int lanes = 16;
  typename Result::Value partial[Result::count][lanes] = {};
  LocalIndex i = begin;
  for (; i <= end - lanes; i += lanes) {
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) {
      [&]() __attribute__((always_inline)) {  // OpenMP would make a struct declared in the loop an array.
        const Result one = item(i + lane);
#pragma GCC unroll 16
        for (int n = 0; n < Result::count; ++n)
          partial[n][lane] = Op::combine(partial[n][lane], one.values[n]);
      }();
    }
  }
  Result total{};
  for (; i < end; ++i) combine_into(total, item(i));
  for (int n = 0; n < Result::count; ++n) {
    for (int lane = 0; lane < lanes; ++lane) total.values[n] = Op::combine(total.values[n], partial[n][lane]);
  }
  return total;
}

}  // namespace linden::kernels::inline LINDEN_SIMD_LEVEL
