#pragma once

// For the GPU kernels in which a thread, or a few lanes, sum a whole row.

#include <type_traits>

#include "exec/gpu/lanes.hpp"
#include "sparse/spmv/kernels.hpp"

namespace linden::kernels {

// Each form of SpMV is a kernel of its own: on Hopper, the index arithmetic for several columns
// slows even a memory-bound kernel.
struct OneColumn {
  static constexpr int columns = 1;
};
struct OneColumnAndDot : OneColumn {};
struct FourColumns {
  static constexpr int columns = 4;
};

template <class T, class Form>
using RowSums = Reduced<T, Form::columns, Add>;
template <class T, class Form>
using SpmvResult = std::conditional_t<std::is_same_v<Form, OneColumnAndDot>, Sums<T>, void>;

/// Padding has the value zero and this column. It never reads x, where a NaN could be.
inline constexpr LocalIndex no_column = -1;

template <class T>
struct Entry {
  T value;
  LocalIndex column;
};

/// Adds `size` entries, from `first` on, times x. All their loads are issued before any is used,
/// which keeps enough bytes in flight to fill the memory bus.
template <int size, class T, int columns, class EntryAt>
LINDEN_HOST_DEVICE void add_batch(Reduced<T, columns, Add>& sums, const Operands<T>& v, const EntryAt& entry,
                                  int first) {
  Entry<T> entries[size];
  LINDEN_UNROLL
  for (int k = 0; k < size; ++k) entries[k] = entry(first + k);
  LINDEN_UNROLL
  for (int j = 0; j < columns; ++j) {
    T x[size];
    LINDEN_UNROLL
    for (int k = 0; k < size; ++k)
      x[k] = entries[k].column < 0 ? T(0) : v.x[j * v.x_stride + entries[k].column];
    LINDEN_UNROLL
    for (int k = 0; k < size; ++k) sums.values[j] += entries[k].value * x[k];
  }
}

inline constexpr int batch_entries = 4;

/// The sums of `entry(k)` times x for k in [0, count).
template <class Form, class T, class EntryAt>
LINDEN_HOST_DEVICE RowSums<T, Form> sum_entries(int count, const Operands<T>& v, const EntryAt& entry) {
  RowSums<T, Form> sums{};
  int first = 0;
  for (; first + batch_entries <= count; first += batch_entries)
    add_batch<batch_entries>(sums, v, entry, first);
  if (first == count) return sums;
  // Loading the last entry again costs less than a branch.
  const auto entry_or_padding = [&](int k) {
    const Entry<T> loaded = entry(k < count ? k : count - 1);
    return k < count ? loaded : Entry<T>{T(0), no_column};
  };
  add_batch<batch_entries - 1>(sums, v, entry_or_padding, first);
  return sums;
}

template <class Form, class T>
LINDEN_HOST_DEVICE SpmvResult<T, Form> store_row(const Operands<T>& v, LocalIndex row,
                                                 const RowSums<T, Form>& sums) {
  if constexpr (std::is_same_v<Form, OneColumnAndDot>) {
    const T x = v.x[row];
    v.y[row] = sums.values[0];
    return {inner(x, sums.values[0])};
  } else {
    LINDEN_UNROLL
    for (int j = 0; j < Form::columns; ++j) v.column(j).store(row, sums.values[j]);
  }
}

}  // namespace linden::kernels
