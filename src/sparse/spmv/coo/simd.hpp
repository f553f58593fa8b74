#pragma once

#include "sparse/spmv/coo/cpu_kernel.hpp"
#include "sparse/spmv/cpu/sink.hpp"

namespace linden::kernels {
namespace {

template <class T>
struct Stretch {
  const T *begin, *end;
};

/// A tile reads its x at random, so the `next` tile's x is prefetched in order meanwhile.
template <class T>
LINDEN_HOST_INLINE void multiply_tile(const CooPart<T>& part, Offset k, Offset end, const T* x,
                                      Stretch<T> next, T* __restrict sums) {
  constexpr int batch = 8, cache_line = 64 / sizeof(T);
  const TileEntry* entries = part.entries;
  const T* values = part.values;
  for (; k <= end - batch; k += batch) {
    prefetch_ahead(values + k);
    prefetch_ahead(entries + k);
    if (next.begin < next.end) {
      __builtin_prefetch(next.begin, 0, 2);
      next.begin += cache_line;
    }
    // All loads come first: many CPUs hold a load back until they know the address of every earlier store.
    unsigned rows[batch];
    T terms[batch];
#pragma GCC unroll 8
    for (int n = 0; n < batch; ++n) {
      rows[n] = entries[k + n].row;
      terms[n] = values[k + n] * x[entries[k + n].column];
    }
    asm volatile("" ::: "memory");
#pragma GCC unroll 8
    for (int n = 0; n < batch; ++n) sums[rows[n]] += terms[n];
  }
  for (; k < end; ++k) sums[entries[k].row] += values[k] * x[entries[k].column];
}

}  // namespace

template <class T>
template <class Level>
void CooSpmv<T>::run(const Launch& launch) const {
  launch_parts(launch.size, launch, [&](int index) {
    const CooPart<T> part = parts[index];
    return multiply_rows(
        v, launch, part.begin, part.end, tile_height, [&](LocalIndex from, LocalIndex to, RowSink<T>& sink) {
          for (Offset row = from; row < to; row += tile_height) {
            const auto count = static_cast<LocalIndex>(to - row < tile_height ? to - row : tile_height);
            const Offset* offsets = part.offsets + (row - part.begin) / tile_height * tiles_across;
            for (LocalIndex i = 0; i < count; ++i) part.sums[i] = T(0);
            for (LocalIndex tile = 0; tile < tiles_across; ++tile) {
              const LocalIndex first = tile + 1 < tiles_across ? (tile + 1) * tile_width : 0;
              const Stretch<T> next{sink.x() + first,
                                    sink.x() + (columns - first < tile_width ? columns : first + tile_width)};
              multiply_tile(part, offsets[tile], offsets[tile + 1], sink.x() + tile * tile_width, next,
                            part.sums);
            }
            sink.put_all(static_cast<LocalIndex>(row), part.sums, count);
          }
        });
  });
}

}  // namespace linden::kernels
