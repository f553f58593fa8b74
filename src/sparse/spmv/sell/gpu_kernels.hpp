#pragma once

#include <cstdint>

#include "sparse/spmv/gpu/row_sums.hpp"

namespace linden::kernels {

inline constexpr int gpu_slice_rows = 32;

/// A column of a slice whose entries all lie on one diagonal of the matrix.
struct alignas(8) SliceDiagonal {
  LocalIndex offset;   ///< Column minus row.
  std::uint32_t rows;  ///< A bit for each row that has the entry.
};

/// 32 rows, padded to one width and stored column after column, so that their threads read whole
/// cache lines. Slices may share their values or their indices.
struct alignas(16) GpuSlice {
  enum class Indices : std::uint16_t {
    implied,  ///< A SliceDiagonal for each column.
    narrow,   ///< 16 bits an entry, counted from `base`.
    wide,     ///< 32 bits an entry.
  };
  static constexpr std::uint16_t narrow_padding = 0xffff;

  std::uint32_t first_value, first_index;  ///< In columns of a slice.
  LocalIndex base;
  std::uint16_t width;
  Indices indices;
};

/// SELL-32 with a thread for each row. The rows of a slice take the same branch.
template <class T, class Form>
struct GpuSellSpmv {
  const GpuSlice* slices;
  const SliceDiagonal* diagonals;
  const std::uint16_t* narrow;
  const LocalIndex* wide;
  const T* values;
  Operands<T> v;

  LINDEN_HOST_DEVICE RowSums<T, Form> row_sums(LocalIndex row) const {
    const GpuSlice slice = slices[unsigned(row) / gpu_slice_rows];
    const unsigned lane = unsigned(row) % gpu_slice_rows;
    const Offset first_value = Offset{slice.first_value} * gpu_slice_rows + lane;
    const auto value = [&](int k) { return values[first_value + Offset{k} * gpu_slice_rows]; };
    if (slice.indices == GpuSlice::Indices::implied) {
      const SliceDiagonal* diagonal = diagonals + slice.first_index;
      return sum_entries<Form>(slice.width, v, [&](int k) {
        const SliceDiagonal one = diagonal[k];
        return Entry<T>{value(k), one.rows >> lane & 1 ? row + one.offset : no_column};
      });
    }
    const Offset first = Offset{slice.first_index} * gpu_slice_rows + lane;
    if (slice.indices == GpuSlice::Indices::narrow) {
      return sum_entries<Form>(slice.width, v, [&](int k) {
        const std::uint16_t index = narrow[first + Offset{k} * gpu_slice_rows];
        return Entry<T>{value(k), index == GpuSlice::narrow_padding ? no_column : slice.base + index};
      });
    }
    return sum_entries<Form>(
        slice.width, v, [&](int k) { return Entry<T>{value(k), wide[first + Offset{k} * gpu_slice_rows]}; });
  }

  LINDEN_HOST_DEVICE SpmvResult<T, Form> operator()(LocalIndex row) const {
    return store_row<Form>(v, row, row_sums(row));
  }
};

template <class T>
using GpuSellKernels =
    List<GpuSellSpmv<T, OneColumn>, GpuSellSpmv<T, OneColumnAndDot>, GpuSellSpmv<T, FourColumns>>;

}  // namespace linden::kernels
