#pragma once

// Kernels that make one CSR matrix from others. Most run twice: to count each row's entries, and to write
// them.

#include "sparse/device/primitive_kernels.hpp"
#include "sparse/spmv/kernels.hpp"

namespace linden::kernels {

/// Where rows go. While `indices` is null they are only counted, and their lengths go to `offsets`.
template <class T>
struct CsrSink {
  Offset* offsets;
  LocalIndex* indices;
  T* values;

  LINDEN_HOST_DEVICE Offset begin(LocalIndex row) const { return indices ? offsets[row] : 0; }
  LINDEN_HOST_DEVICE void put(Offset& position, LocalIndex column, T value) const {
    if (indices) {
      indices[position] = column;
      values[position] = value;
    }
    ++position;
  }
  LINDEN_HOST_DEVICE void end(LocalIndex row, Offset position) const {
    if (!indices) offsets[row] = position;
  }
};

template <class T>
struct SelectRows {
  CsrView<T> A;
  const LocalIndex* rows;
  CsrSink<T> sink;
  LINDEN_HOST_DEVICE void operator()(LocalIndex row) const {
    Offset to = sink.begin(row);
    for (Offset k = A.offsets[rows[row]]; k < A.offsets[rows[row] + 1]; ++k)
      sink.put(to, A.indices[k], A.values[k]);
    sink.end(row, to);
  }
};

/// Item k is the transpose's entry k, which is A's entry `origins[k]`.
template <class T>
struct GatherTransposed {
  CsrView<T> A;
  LocalIndex rows;
  const LocalIndex* origins;
  LocalIndex* indices;
  T* values;
  LINDEN_HOST_DEVICE void operator()(LocalIndex k) const {
    indices[k] = static_cast<LocalIndex>(first_not_below(A.offsets, 0, rows, Offset{origins[k]} + 1) - 1);
    values[k] = A.values[origins[k]];
  }
};

/// The values of `to`, whose row and column i are row and column `perm[i]` of A.
template <class T>
struct PermuteValues {
  CsrView<T> A, to;
  const LocalIndex* perm;
  T* values;
  LINDEN_HOST_DEVICE void operator()(LocalIndex row) const {
    const Offset begin = A.offsets[perm[row]], end = A.offsets[perm[row] + 1];
    for (Offset k = to.offsets[row]; k < to.offsets[row + 1]; ++k)
      values[k] = A.values[first_not_below(A.indices, begin, end, perm[to.indices[k]])];
  }
};

/// The offsets of all rows, from those of the `listed` ones that have entries.
struct ExpandOffsets {
  const LocalIndex* listed;
  LocalIndex count;
  const Offset* compact;
  Offset* offsets;
  LINDEN_HOST_DEVICE void operator()(LocalIndex row) const {
    offsets[row] = compact[first_not_below(listed, 0, count, row)];
  }
};

struct LongestRow {
  const Offset* offsets;
  LINDEN_HOST_DEVICE Maxima<> operator()(LocalIndex row) const {
    return {static_cast<double>(offsets[row + 1] - offsets[row])};
  }
};

struct FlagFilledRows {
  const Offset* offsets;
  Offset* flags;
  LINDEN_HOST_DEVICE void operator()(LocalIndex row) const {
    flags[row] = offsets[row + 1] > offsets[row] ? 1 : 0;
  }
};

/// The items are the rows and one more. `places` are the scanned flags.
struct ListFilledRows {
  const Offset *offsets, *places;
  LocalIndex rows;
  LocalIndex* listed;
  Offset* compact;
  LINDEN_HOST_DEVICE void operator()(LocalIndex row) const {
    if (row < rows && offsets[row + 1] == offsets[row]) return;
    compact[places[row]] = offsets[row];
    if (row < rows) listed[places[row]] = row;
  }
};

template <class T>
using PermutationKernels = List<SelectRows<T>, GatherTransposed<T>, PermuteValues<T>>;
using CompactionKernels = List<ExpandOffsets, FlagFilledRows, ListFilledRows>;

}  // namespace linden::kernels
