#pragma once

// A shape is all of a device's storage format but the values, so both precisions can share one. It
// makes the kernel that multiplies, to be launched on `items`.

#include <vector>

#include "exec/array.hpp"
#include "kernels/gpu/cut_rows.hpp"
#include "sparse/csr.hpp"

namespace linden::gpu {

template <class Shape, class T>
struct Stored {
  Shape shape;
  Array<const T> values;
};

struct GroupedShape {
  LocalIndex items;
  int shift;
  Array<const Offset> offsets;
  Array<const LocalIndex> indices;

  template <class Form, class T>
  kernels::GroupedProduct<T, Form> kernel(const T* values, const kernels::Operands<T>& v) const {
    return {{offsets.data(), indices.data(), values}, v, shift};
  }
  std::size_t bytes() const { return offsets.bytes() + indices.bytes(); }
};

struct SlicedShape {
  LocalIndex items;
  Array<const kernels::Slice> slices;
  Array<const kernels::SliceDiagonal> diagonals;
  Array<const std::uint16_t> narrow;
  Array<const LocalIndex> wide;
  bool values_shared = false;

  template <class Form, class T>
  kernels::SlicedRowProduct<T, Form> kernel(const T* values, const kernels::Operands<T>& v) const {
    return {slices.data(), diagonals.data(), narrow.data(), wide.data(), values, v};
  }
  std::size_t bytes() const { return slices.bytes() + diagonals.bytes() + narrow.bytes() + wide.bytes(); }
};

/// How the pieces of cut rows are summed: a launch for each round.
struct Joins {
  std::vector<Array<const kernels::Join>> rounds;
  LocalIndex partials = 0;
};

struct BalancedShape {
  LocalIndex items;
  Array<const kernels::Chunk> chunks;
  Array<const std::uint16_t> starts;
  Array<const LocalIndex> targets, indices;
  Joins joins;

  template <class T>
  kernels::BalancedProduct<T> kernel(const T* values, const kernels::PieceSink<T>& sink) const {
    return {chunks.data(), starts.data(), targets.data(), indices.data(), values, sink};
  }
  std::size_t bytes() const { return chunks.bytes() + starts.bytes() + targets.bytes() + indices.bytes(); }
};

struct CooShape {
  LocalIndex items;
  Array<const LocalIndex> targets, indices;
  Joins joins;

  template <class T>
  kernels::SegmentedProduct<T> kernel(const T* values, const kernels::PieceSink<T>& sink) const {
    return {targets.data(), indices.data(), values, sink};
  }
  std::size_t bytes() const { return targets.bytes() + indices.bytes(); }
};

inline constexpr LocalIndex longest_sliced_row = 1 << 15;

/// No row may be longer than `longest_sliced_row`. With `compress`, equal slices of values are one.
template <class T>
Stored<SlicedShape, T> store_sliced(const Executor& executor, const Csr<T>& A, bool compress);
template <class T>
Stored<BalancedShape, T> store_balanced(const Executor& executor, const Csr<T>& A);
template <class T>
Stored<CooShape, T> store_coo(const Executor& executor, const Csr<T>& A);

}  // namespace linden::gpu
