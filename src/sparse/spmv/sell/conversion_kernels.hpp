#pragma once

// CSR to SELL on the device: each slice is planned, the plans are scanned, and each row is then copied.

#include "sparse/device/primitive_kernels.hpp"
#include "sparse/spmv/sell/gpu_kernels.hpp"

namespace linden::kernels {

/// Up to here, a slice's padding costs no more than the indices that it saves.
LINDEN_HOST_DEVICE Offset most_slice_diagonals(Offset width, Offset value_bytes) {
  return width + width * Offset{sizeof(std::uint16_t)} / value_bytes;
}

struct SlicedPattern {
  static constexpr LocalIndex none = __INT_MAX__;
  const Offset* offsets;
  const LocalIndex* indices;
  LocalIndex rows;

  LINDEN_HOST_DEVICE LocalIndex end(LocalIndex slice) const {
    return static_cast<LocalIndex>(end_of_chunk(slice, gpu_slice_rows, rows));
  }
  LINDEN_HOST_DEVICE Offset width(LocalIndex slice) const {
    Offset longest = 0;
    for (LocalIndex row = slice * gpu_slice_rows; row < end(slice); ++row) {
      const Offset length = offsets[row + 1] - offsets[row];
      longest = length > longest ? length : longest;
    }
    return longest;
  }
  /// The slice's first diagonal from `least` on; its offset is `none` if there is none.
  LINDEN_HOST_DEVICE SliceDiagonal diagonal_from(LocalIndex slice, Offset least) const {
    SliceDiagonal found{none, 0};
    for (LocalIndex row = slice * gpu_slice_rows; row < end(slice); ++row) {
      if (row + least >= none) continue;
      const auto column = static_cast<LocalIndex>(row + least < 0 ? 0 : row + least);
      const Offset k = first_not_below(indices, offsets[row], offsets[row + 1], column);
      if (k == offsets[row + 1] || indices[k] - row > found.offset) continue;
      if (indices[k] - row < found.offset) found = {indices[k] - row, 0};
      found.rows |= 1U << (row % gpu_slice_rows);
    }
    return found;
  }
};

struct WidestSlice {
  SlicedPattern A;
  LINDEN_HOST_DEVICE Maxima<> operator()(LocalIndex slice) const {
    return {static_cast<double>(A.width(slice))};
  }
};

struct PaddedEntries {
  SlicedPattern A;
  LINDEN_HOST_DEVICE Sums<double> operator()(LocalIndex slice) const {
    return {static_cast<double>(A.width(slice) * (A.end(slice) - slice * gpu_slice_rows))};
  }
};

/// For each slice, its columns in each of SELL's arrays; and after a scan, the first of them.
struct SliceColumns {
  Offset *values, *implied, *narrow, *wide;
};

struct PlanSlices {
  SlicedPattern A;
  Offset value_bytes;
  GpuSlice* slices;
  SliceColumns columns;

  LINDEN_HOST_DEVICE void operator()(LocalIndex s) const {
    const Offset longest = A.width(s), most = most_slice_diagonals(longest, value_bytes);
    Offset diagonals = 0;
    for (Offset next = -Offset{A.rows}; diagonals <= most; ++diagonals, ++next) {
      next = A.diagonal_from(s, next).offset;
      if (next == SlicedPattern::none) break;
    }
    LocalIndex least = SlicedPattern::none, largest = 0;
    for (LocalIndex row = s * gpu_slice_rows; row < A.end(s); ++row) {
      if (A.offsets[row] == A.offsets[row + 1]) continue;
      const LocalIndex first = A.indices[A.offsets[row]], last = A.indices[A.offsets[row + 1] - 1];
      least = first < least ? first : least;
      largest = last > largest ? last : largest;
    }
    using Indices = GpuSlice::Indices;
    const Indices kind = diagonals <= most                            ? Indices::implied
                         : largest - least < GpuSlice::narrow_padding ? Indices::narrow
                                                                      : Indices::wide;
    const Offset width = kind == Indices::implied ? diagonals : longest;
    slices[s] = {0, 0, least, static_cast<std::uint16_t>(width), kind};
    columns.values[s] = width;
    columns.implied[s] = kind == Indices::implied ? width : 0;
    columns.narrow[s] = kind == Indices::narrow ? width : 0;
    columns.wide[s] = kind == Indices::wide ? width : 0;
  }
};

struct PlaceSlices {
  SlicedPattern A;
  SliceColumns first;
  GpuSlice* slices;
  SliceDiagonal* diagonals;

  LINDEN_HOST_DEVICE void operator()(LocalIndex s) const {
    GpuSlice& slice = slices[s];
    const bool implied = slice.indices == GpuSlice::Indices::implied;
    slice.first_value = static_cast<std::uint32_t>(first.values[s]);
    slice.first_index =
        static_cast<std::uint32_t>(implied                                      ? first.implied[s]
                                   : slice.indices == GpuSlice::Indices::narrow ? first.narrow[s]
                                                                                : first.wide[s]);
    Offset next = -Offset{A.rows};
    for (int k = 0; implied && k < slice.width; ++k) {
      const SliceDiagonal diagonal = A.diagonal_from(s, next);
      diagonals[slice.first_index + k] = diagonal;
      next = diagonal.offset + Offset{1};
    }
  }
};

/// The items include the rows that pad the last slice.
template <class T>
struct FillSlices {
  CsrView<T> A;
  LocalIndex rows;
  const GpuSlice* slices;
  const SliceDiagonal* diagonals;
  std::uint16_t* narrow;
  LocalIndex* wide;
  T* values;

  LINDEN_HOST_DEVICE void operator()(LocalIndex row) const {
    const GpuSlice slice = slices[row / gpu_slice_rows];
    const int lane = row % gpu_slice_rows;
    Offset next = row < rows ? A.offsets[row] : 0;
    const Offset end = row < rows ? A.offsets[row + 1] : 0;
    for (Offset k = 0; k < slice.width; ++k) {
      const Offset index = (slice.first_index + k) * gpu_slice_rows + lane;
      bool present = next < end;
      if (slice.indices == GpuSlice::Indices::implied) {
        present = (diagonals[slice.first_index + k].rows >> lane & 1U) != 0;
      } else if (slice.indices == GpuSlice::Indices::narrow) {
        narrow[index] =
            present ? static_cast<std::uint16_t>(A.indices[next] - slice.base) : GpuSlice::narrow_padding;
      } else {
        wide[index] = present ? A.indices[next] : no_column;
      }
      values[(slice.first_value + k) * gpu_slice_rows + lane] = present ? A.values[next++] : T(0);
    }
  }
};

using SlicePlanKernels = List<WidestSlice, PaddedEntries, PlanSlices, PlaceSlices>;

}  // namespace linden::kernels
