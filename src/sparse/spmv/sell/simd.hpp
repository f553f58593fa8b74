#pragma once

#include "sparse/spmv/cpu/sink.hpp"
#include "sparse/spmv/sell/cpu_kernel.hpp"

namespace linden::kernels {
namespace {

template <class T>
LINDEN_HOST_INLINE SlicePack<T> load_step(const T* values) {
  for (int line = 0; line < slice_rows; line += 64 / sizeof(T)) prefetch_ahead(values + line);
  return SlicePack<T>::load(values);
}

template <class T, class Index>
LINDEN_HOST_INLINE SlicePack<T> sum_gathered(const T* values, const Index* indices, const T* x,
                                             Offset steps) {
  SlicePack<T> sums{};
  for (Offset k = 0; k < steps * slice_rows; k += slice_rows) {
    prefetch_ahead(indices + k);
    sums += load_step(values + k) * SlicePack<T>::gather(x, indices + k);
  }
  return sums;
}

template <class T>
LINDEN_HOST_INLINE SlicePack<T> sum_slice(const SellPart<T>& part, const Slice& slice, const T* x) {
  const T* values = part.values + Offset{slice.values} * slice_rows;
  x += slice.base;
  if (slice.columns == Slice::narrow) {
    return sum_gathered(values, part.narrow + Offset{slice.indices} * slice_rows, x, slice.steps);
  }
  if (slice.columns == Slice::wide) {
    return sum_gathered(values, part.wide + Offset{slice.indices} * slice_rows, x, slice.steps);
  }
  const LocalIndex* words = part.words + slice.indices;
  SlicePack<T> sums{};
  for (Offset k = 0; k < slice.steps; ++k)
    sums += load_step(values + k * slice_rows) * SlicePack<T>::load(x + words[k]);
  return sums;
}

template <class T>
LINDEN_HOST_INLINE void multiply_window(const SellPart<T>& part, LocalIndex row, LocalIndex count,
                                        RowSink<T>& sink) {
  const LocalIndex local = row - part.begin;
  const Slice* slice = part.slices + local / slice_rows;
  const bool sorted = part.sorted[local / window_rows];
  alignas(64) T lanes[window_rows], sums[window_rows];
  for (LocalIndex k = 0; k < count; k += slice_rows) {
    const SlicePack<T> pack = sum_slice(part, *slice++, sink.x());
    if (sorted || count < window_rows) {
      pack.store(lanes + k);
    } else {
      sink.put_pack(row + k, pack);
    }
  }
  if (sorted) {
    const std::uint8_t* lane_of = part.lanes + local;
    for (LocalIndex k = 0; k < window_rows; k += slice_rows)
      SlicePack<T>::gather(lanes, lane_of + k).store(sums + k);
  }
  if (sorted || count < window_rows) sink.put_all(row, sorted ? sums : lanes, count);
}

}  // namespace

template <class T>
template <class Level>
void SellSpmv<T>::run(const Launch& launch) const {
  launch_parts(launch.size, launch, [&](int index) {
    const SellPart<T> part = parts[index];
    return multiply_rows(
        v, launch, part.begin, part.end, window_rows, [&](LocalIndex from, LocalIndex to, RowSink<T>& sink) {
          for (; from < to; from += window_rows)
            multiply_window(part, from, to - from < window_rows ? to - from : window_rows, sink);
        });
  });
}

}  // namespace linden::kernels
