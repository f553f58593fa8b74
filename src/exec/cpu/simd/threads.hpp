#pragma once

#include <omp.h>

#include "exec/launching.hpp"

namespace linden::LINDEN_SIMD_LEVEL {

inline constexpr int most_parts = 512;

/// Runs `body(part)` for each part on all threads. What the calls return is combined in the order
/// of the parts, whichever thread ran them.
template <class Body>
void run_parts(int parts, const Launch& launch, const Body& body) {
  using Result = decltype(body(0));
  if constexpr (std::is_void_v<Result>) {
    if (parts == 1) return body(0);
#pragma omp parallel for schedule(static)
    for (int part = 0; part < parts; ++part) body(part);
  } else {
    Result partial[most_parts], total{};
    run_parts(parts, launch, [&](int part) { partial[part] = body(part); });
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

}  // namespace linden::LINDEN_SIMD_LEVEL
