#pragma once

#include "sparse/spmv/cpu/sink.hpp"
#include "sparse/spmv/dia/cpu_kernel.hpp"

namespace linden::kernels {
namespace {

/// Up to sixteen rows, some of whose diagonals may leave the matrix.
template <class T>
LINDEN_HOST_INLINE void multiply_edge(const DiaSpmv<T>& A, LocalIndex row, LocalIndex count,
                                      RowSink<T>& sink) {
  T sums[slice_rows] = {};
  for (int d = 0; d < A.count; ++d) {
    const Offset column = Offset{row} + A.diagonals[d].offset;
    const T* values = A.diagonals[d].values + row;
    if (count == slice_rows && column >= 0 && column + slice_rows <= A.columns) {
      (SlicePack<T>::load(sums) + SlicePack<T>::load(values) * SlicePack<T>::load(sink.x() + column))
          .store(sums);
      continue;
    }
    for (Offset lane = column < 0 ? -column : 0; lane < count && column + lane < A.columns; ++lane) {
      sums[lane] += values[lane] * sink.x()[column + lane];
    }
  }
  sink.put_all(row, sums, count);
}

constexpr int diagonals_per_pass = 9;
constexpr LocalIndex rows_per_pass = 1024;

/// Adds the diagonals from `first` on, as many as one pass takes, for sixteen rows.
template <class T>
LINDEN_HOST_INLINE SlicePack<T> add_diagonals(SlicePack<T> sums, const DiaSpmv<T>& A, int first,
                                              LocalIndex row, const T* x) {
  const int last = A.count - first < diagonals_per_pass ? A.count : first + diagonals_per_pass;
  for (int d = first; d < last; ++d) {
    const T* values = A.diagonals[d].values + row;
    for (int line = 0; line < slice_rows; line += 64 / sizeof(T)) prefetch_ahead(values + line, 384);
    sums += SlicePack<T>::load(values) * SlicePack<T>::load(x + row + A.diagonals[d].offset);
  }
  return sums;
}

/// Whole slices, none of whose diagonals leave the matrix. A wide stencil takes several passes, since the
/// memory serves only so many streams at full speed.
template <class T>
LINDEN_HOST_INLINE void multiply_inner(const DiaSpmv<T>& A, LocalIndex row, LocalIndex count,
                                       RowSink<T>& sink) {
  alignas(64) T partial[rows_per_pass];
  for (int first = 0; first < A.count; first += diagonals_per_pass) {
    const bool is_last = first + diagonals_per_pass >= A.count;
    for (LocalIndex k = 0; k < count; k += slice_rows) {
      const SlicePack<T> before = first == 0 ? SlicePack<T>{} : SlicePack<T>::load(partial + k);
      const SlicePack<T> sums = add_diagonals(before, A, first, row + k, sink.x());
      is_last ? sink.put_pack(row + k, sums) : sums.store(partial + k);
    }
  }
}

}  // namespace

template <class T>
template <class Level>
void DiaSpmv<T>::run(const Launch& launch) const {
  const DiaSpmv A = *this;  // The loop below takes a copy, which stores to y cannot alias.
  const Offset first_inner = -Offset{A.diagonals[0].offset};
  const Offset last_inner = Offset{A.columns} - A.diagonals[A.count - 1].offset - slice_rows;
  const auto cut = [&](int part) {
    return part == launch.size ? A.rows
                               : LocalIndex(Offset{A.rows} * part / launch.size / slice_rows * slice_rows);
  };
  launch_parts(launch.size, launch, [&](int part) {
    return multiply_rows(
        A.v, launch, cut(part), cut(part + 1), 1024, [=](LocalIndex row, LocalIndex to, RowSink<T>& sink) {
          for (LocalIndex count = 0; row < to; row += count) {
            if (row < first_inner || row > last_inner || to - row < slice_rows) {
              count = to - row < slice_rows ? to - row : slice_rows;
              multiply_edge(A, row, count, sink);
              continue;
            }
            const Offset end = last_inner + slice_rows < to ? last_inner + slice_rows : to;
            count =
                end - row < rows_per_pass ? LocalIndex(end - row) / slice_rows * slice_rows : rows_per_pass;
            multiply_inner(A, row, count, sink);
          }
        });
  });
}

}  // namespace linden::kernels
