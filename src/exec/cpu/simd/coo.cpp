#include "exec/cpu/simd/sink.hpp"

namespace linden::LINDEN_SIMD_LEVEL {
namespace {

using kernels::CooPart;
using kernels::CooProduct;
using kernels::tile_side;

template <class T>
LINDEN_HOST_INLINE void multiply_tile(const CooPart<T>& part, Offset k, Offset end, const T* x,
                                      T* __restrict sums) {
  constexpr int line = 64 / sizeof(T);
  const kernels::TileEntry* entries = part.entries;
  const T* values = part.values;
  for (; k <= end - line; k += line) {
    prefetch_ahead(values + k);
    prefetch_ahead(entries + k);
#pragma GCC unroll 16
    for (int n = 0; n < line; ++n) sums[entries[k + n].row] += values[k + n] * x[entries[k + n].column];
  }
  for (; k < end; ++k) sums[entries[k].row] += values[k] * x[entries[k].column];
}

template <class T>
void multiply(const void* bytes, const Launch& launch) {
  const auto kernel = unpack<CooProduct<T>>(bytes);
  run_parts(launch.size, launch, [&](int index) {
    const CooPart<T> part = kernel.parts[index];
    return multiply_rows(
        kernel.v, launch, part.begin, part.end, tile_side,
        [&](LocalIndex from, LocalIndex to, Sink<T>& sink) {
          for (Offset row = from; row < to; row += tile_side) {
            const auto count = static_cast<LocalIndex>(to - row < tile_side ? to - row : tile_side);
            const Offset* offsets = part.offsets + (row - part.begin) / tile_side * kernel.tiles_across;
            for (LocalIndex i = 0; i < count; ++i) part.sums[i] = T(0);
            for (LocalIndex tile = 0; tile < kernel.tiles_across; ++tile) {
              multiply_tile(part, offsets[tile], offsets[tile + 1], sink.x() + tile * tile_side, part.sums);
            }
            sink.put_all(static_cast<LocalIndex>(row), part.sums, count);
          }
        });
  });
}

}  // namespace

void add_coo_products(KernelTable& table) {
  table.add(typeid(CooProduct<double>).name(), multiply<double>);
  table.add(typeid(CooProduct<float>).name(), multiply<float>);
  table.add(typeid(CooProduct<kernels::Complex>).name(), multiply<kernels::Complex>);
}

}  // namespace linden::LINDEN_SIMD_LEVEL
