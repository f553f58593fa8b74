#pragma once

// CSR to SELL on the device: each slice is planned, the plans are scanned, and each row is then copied.

#include <bit>

#include "core/hash.hpp"
#include "sparse/device/primitive_kernels.hpp"
#include "sparse/spmv/gpu/row_lanes.hpp"
#include "sparse/spmv/sell/gpu_kernels.hpp"

namespace linden::kernels {

/// Up to here, a slice's padding costs no more than the indices that it saves.
LINDEN_HOST_DEVICE Offset most_slice_diagonals(Offset width, Offset value_bytes) {
  return width + width * Offset{sizeof(std::uint16_t)} / value_bytes;
}

struct SlicedPattern {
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

/// The base of a kernel whose items are slices, with a lane for each of their rows.
struct BySlices : ByLanes {
  using Result = void;
  BySlices() : ByLanes{std::countr_zero(unsigned{gpu_slice_rows})} {}
};

/// The entries of a lane's row that are still to be visited.
struct SliceRow {
  static constexpr LocalIndex none = __INT_MAX__;
  const LocalIndex* indices;
  Offset row, at = 0, end = 0;

  LINDEN_DEVICE SliceRow(const SlicedPattern& A, RowLane lane)
      : indices(A.indices), row(Offset{lane.row} * gpu_slice_rows + lane.part) {
    if (row >= A.rows) return;
    at = A.offsets[row];
    end = A.offsets[row + 1];
  }

  /// Moves past the slice's next diagonal. Its offset is `none` if there is none.
  template <class Thread>
  LINDEN_DEVICE SliceDiagonal take_diagonal(const Thread& thread) {
    const LocalIndex own = at < end ? static_cast<LocalIndex>(indices[at] - row) : none,
                     least = least_of_lanes(thread, own, gpu_slice_rows);
    const bool present = own == least && at < end;
    at += present ? 1 : 0;
    return {least, static_cast<std::uint32_t>(thread.ballot(present) >> (lane_of(thread) & -gpu_slice_rows))};
  }
};

struct PlanSlices : BySlices {
  SlicedPattern A;
  Offset value_bytes;
  GpuSlice* slices;
  SliceColumns columns;

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& /*shared*/, LocalIndex count) const {
    const auto least = [&](LocalIndex own) { return least_of_lanes(thread, own, gpu_slice_rows); };
    for_each_lane(thread, count, [&](RowLane lane) {
      SliceRow row(A, lane);
      const bool filled = row.at < row.end;
      const LocalIndex longest = -least(static_cast<LocalIndex>(row.at - row.end)),
                       first = least(filled ? A.indices[row.at] : SliceRow::none),
                       last = -least(filled ? -A.indices[row.end - 1] : 0);
      const Offset most = most_slice_diagonals(longest, value_bytes);
      Offset diagonals = 0;
      while (thread.ballot(row.at < row.end && diagonals <= most) != 0)
        diagonals += row.take_diagonal(thread).offset != SliceRow::none ? 1 : 0;
      if (lane.row == count || lane.part != 0) return;

      using Indices = GpuSlice::Indices;
      const Indices kind = diagonals <= most                         ? Indices::implied
                           : last - first < GpuSlice::narrow_padding ? Indices::narrow
                                                                     : Indices::wide;
      const Offset width = kind == Indices::implied ? diagonals : longest;
      slices[lane.row] = {0, 0, first, static_cast<std::uint16_t>(width), kind};
      columns.values[lane.row] = width;
      columns.implied[lane.row] = kind == Indices::implied ? width : 0;
      columns.narrow[lane.row] = kind == Indices::narrow ? width : 0;
      columns.wide[lane.row] = kind == Indices::wide ? width : 0;
    });
  }
};

struct PlaceSlices : BySlices {
  SlicedPattern A;
  SliceColumns first;
  GpuSlice* slices;
  SliceDiagonal* diagonals;

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& /*shared*/, LocalIndex count) const {
    for_each_lane(thread, count, [&](RowLane lane) {
      const LocalIndex s = lane.row;
      const Offset begin = first.implied[s], end = s < count ? first.implied[s + 1] : begin;
      SliceRow row(A, lane);
      for (Offset k = begin; thread.ballot(k < end) != 0; ++k) {
        const SliceDiagonal diagonal = row.take_diagonal(thread);
        if (k < end && lane.part == 0) diagonals[k] = diagonal;
      }
      if (s == count || lane.part != 0) return;
      GpuSlice& slice = slices[s];
      slice.first_value = static_cast<std::uint32_t>(first.values[s]);
      slice.first_index =
          static_cast<std::uint32_t>(slice.indices == GpuSlice::Indices::implied  ? begin
                                     : slice.indices == GpuSlice::Indices::narrow ? first.narrow[s]
                                                                                  : first.wide[s]);
    });
  }
};

/// The items include the rows that pad the last slice.
template <class T>
struct FillSlices {
  CsrView<T> A;
  LocalIndex rows;
  const GpuSlice* slices;
  const SliceDiagonal* diagonals;
  std::uint16_t* narrow;  ///< Null, and so is `wide`, to write only the values.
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
      } else if (slice.indices == GpuSlice::Indices::narrow && narrow) {
        narrow[index] =
            present ? static_cast<std::uint16_t>(A.indices[next] - slice.base) : GpuSlice::narrow_padding;
      } else if (slice.indices == GpuSlice::Indices::wide && wide) {
        wide[index] = present ? A.indices[next] : no_column;
      }
      values[(slice.first_value + k) * gpu_slice_rows + lane] = present ? A.values[next++] : T(0);
    }
  }
};

/// Puts slices with equal values into the same one of `buckets`.
template <class T>
struct HashSlices : BySlices {
  using Hash = Reduced<std::uint64_t, 1, Add>;
  const GpuSlice* slices;
  const T* values;
  LocalIndex buckets;
  LocalIndex* keys;

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& /*shared*/, LocalIndex count) const {
    const auto hash_row = [&](RowLane lane) {
      const GpuSlice slice = slices[lane.row];
      std::uint64_t hash = lane.part;
      for (Offset k = 0; k < slice.width; ++k) {
        const double part = Complex(values[(slice.first_value + k) * gpu_slice_rows + lane.part]).re;
        std::uint64_t bits = 0;
        __builtin_memcpy(&bits, &part, sizeof bits);
        hash = mix(hash + bits + 1);
      }
      return Hash{hash};
    };
    for_each_row(thread, count, hash_row, [&](LocalIndex s, Hash hash) {
      keys[s] = static_cast<LocalIndex>(hash.values[0] % buckets);
    });
  }
};

/// A slice takes the values of the first one in its bucket, if they are equal, and then has no `columns`.
template <class T>
struct MatchSlices : BySlices {
  using Differences = Reduced<int, 1, Add>;
  const GpuSlice* slices;
  const T* values;
  const LocalIndex *keys, *members;
  const Offset* bucket_starts;
  LocalIndex* leaders;
  Offset* columns;

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& /*shared*/, LocalIndex count) const {
    const auto first_like = [&](LocalIndex s) { return members[bucket_starts[keys[s]]]; };
    const auto compare_row = [&](RowLane lane) {
      const LocalIndex first = first_like(lane.row);
      const GpuSlice own = slices[lane.row], other = slices[first];
      bool equal = first != lane.row && other.width == own.width;
      for (Offset k = 0; equal && k < own.width; ++k) {
        equal = abs1(values[(own.first_value + k) * gpu_slice_rows + lane.part] -
                     values[(other.first_value + k) * gpu_slice_rows + lane.part]) == 0;
      }
      return Differences{equal ? 0 : 1};
    };
    for_each_row(thread, count, compare_row, [&](LocalIndex s, Differences found) {
      leaders[s] = found.values[0] == 0 ? first_like(s) : s;
      columns[s] = found.values[0] == 0 ? 0 : slices[s].width;
    });
  }
};

/// The items are the rows of all slices. `columns` have been scanned.
template <class T>
struct PackSlices {
  const GpuSlice* slices;
  const T* values;
  const LocalIndex* leaders;
  const Offset* columns;
  GpuSlice* packed_slices;
  T* packed;
  LINDEN_HOST_DEVICE void operator()(LocalIndex row) const {
    const LocalIndex s = row / gpu_slice_rows, lane = row % gpu_slice_rows;
    GpuSlice slice = slices[s];
    for (Offset k = 0; leaders[s] == s && k < slice.width; ++k)
      packed[(columns[s] + k) * gpu_slice_rows + lane] =
          values[(slice.first_value + k) * gpu_slice_rows + lane];
    slice.first_value = static_cast<std::uint32_t>(columns[leaders[s]]);
    if (lane == 0) packed_slices[s] = slice;
  }
};

template <class T>
using SliceValueKernels = List<FillSlices<T>, HashSlices<T>, MatchSlices<T>, PackSlices<T>>;
using SlicePlanKernels = List<PaddedEntries, PlanSlices, PlaceSlices>;

}  // namespace linden::kernels
