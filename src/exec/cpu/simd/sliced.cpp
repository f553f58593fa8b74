#include "exec/cpu/simd/sink.hpp"

namespace linden::LINDEN_SIMD_LEVEL {
namespace {

using kernels::Slice;
using kernels::SlicedPart;
using kernels::SlicedProduct;
using kernels::window_rows;

template <class T>
LINDEN_HOST_INLINE Pack<T> load_step(const T* values) {
  for (int line = 0; line < slice_rows; line += 64 / sizeof(T)) prefetch_ahead(values + line);
  return Pack<T>::load(values);
}

template <class T, class Index>
LINDEN_HOST_INLINE Pack<T> sum_gathered(const T* values, const Index* indices, const T* x, Offset steps) {
  Pack<T> sums{};
  for (Offset k = 0; k < steps * slice_rows; k += slice_rows) {
    prefetch_ahead(indices + k);
    sums += load_step(values + k) * Pack<T>::gather(x, indices + k);
  }
  return sums;
}

template <class T>
LINDEN_HOST_INLINE Pack<T> sum_slice(const SlicedPart<T>& part, const Slice& slice, const T* x) {
  const T* values = part.values + Offset{slice.values} * slice_rows;
  x += slice.base;
  if (slice.columns == Slice::narrow) {
    return sum_gathered(values, part.narrow + Offset{slice.indices} * slice_rows, x, slice.steps);
  }
  if (slice.columns == Slice::wide) {
    return sum_gathered(values, part.wide + Offset{slice.indices} * slice_rows, x, slice.steps);
  }
  const LocalIndex* words = part.words + slice.indices;
  Pack<T> sums{};
  for (Offset k = 0; k < slice.steps; ++k)
    sums += load_step(values + k * slice_rows) * Pack<T>::load(x + words[k]);
  return sums;
}

template <class T>
LINDEN_HOST_INLINE void multiply_window(const SlicedPart<T>& part, LocalIndex row, LocalIndex count,
                                        Sink<T>& sink) {
  const LocalIndex local = row - part.begin;
  const Slice* slice = part.slices + local / slice_rows;
  const bool sorted = part.sorted[local / window_rows];
  alignas(64) T lanes[window_rows], sums[window_rows];
  for (LocalIndex k = 0; k < count; k += slice_rows) {
    const Pack<T> pack = sum_slice(part, *slice++, sink.x());
    if (sorted || count < window_rows) {
      pack.store(lanes + k);
    } else {
      sink.put_pack(row + k, pack);
    }
  }
  if (sorted) {
    const std::uint8_t* lane_of = part.lanes + local;
    for (LocalIndex k = 0; k < window_rows; k += slice_rows)
      Pack<T>::gather(lanes, lane_of + k).store(sums + k);
  }
  if (sorted || count < window_rows) sink.put_all(row, sorted ? sums : lanes, count);
}

template <class T>
void multiply(const void* bytes, const Launch& launch) {
  const auto kernel = unpack<SlicedProduct<T>>(bytes);
  run_parts(launch.size, launch, [&](int index) {
    const SlicedPart<T> part = kernel.parts[index];
    return multiply_rows(kernel.v, launch, part.begin, part.end, window_rows,
                         [&](LocalIndex from, LocalIndex to, Sink<T>& sink) {
                           for (; from < to; from += window_rows)
                             multiply_window(part, from, to - from < window_rows ? to - from : window_rows,
                                             sink);
                         });
  });
}

}  // namespace

void add_sliced_products(KernelTable& table) {
  table.add(typeid(SlicedProduct<double>).name(), multiply<double>);
  table.add(typeid(SlicedProduct<float>).name(), multiply<float>);
}

}  // namespace linden::LINDEN_SIMD_LEVEL
