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
    return multiply_rows(A.v, launch, cut(part), cut(part + 1), 1024,
                         [=](LocalIndex row, LocalIndex to, RowSink<T>& sink) {
                           for (; row < to; row += slice_rows) {
                             if (row < first_inner || row > last_inner || to - row < slice_rows) {
                               multiply_edge(A, row, to - row < slice_rows ? to - row : slice_rows, sink);
                               continue;
                             }
                             SlicePack<T> sums{};
                             for (int d = 0; d < A.count; ++d) {
                               sums += SlicePack<T>::load(A.diagonals[d].values + row) *
                                       SlicePack<T>::load(sink.x() + row + A.diagonals[d].offset);
                             }
                             sink.put_pack(row, sums);
                           }
                         });
  });
}

}  // namespace linden::kernels
