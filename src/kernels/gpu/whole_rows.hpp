#pragma once

// Products in which a thread, or a few lanes, sum a whole row.

#include <cstdint>

#include "kernels/gpu/lanes.hpp"
#include "kernels/product.hpp"

namespace linden::kernels {

// The forms of a product are compiled apart: on Hopper, the index arithmetic for several columns
// slows even a product that memory bounds.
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
using ProductResult = std::conditional_t<std::is_same_v<Form, OneColumnAndDot>, Sums<T>, void>;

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
LINDEN_HOST_DEVICE ProductResult<T, Form> store_row(const Operands<T>& v, LocalIndex row,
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

/// CSR, with 2^`shift` neighbouring lanes on each row.
template <class T, class Form>
struct GroupedProduct {
  using Shared = NothingShared;
  using Result = ProductResult<T, Form>;
  CsrView<T> A;
  Operands<T> v;
  int shift;

  Offset threads(LocalIndex rows) const { return Offset{rows} << shift; }

  template <class Thread>
  LINDEN_DEVICE Result run(const Thread& thread, Shared& /*shared*/, LocalIndex rows) const {
    constexpr bool with_dot = std::is_same_v<Form, OneColumnAndDot>;
    const int width = 1 << shift, part = thread.index() & (width - 1);
    const unsigned block_rows = Thread::block_size >> shift, end = rows;
    [[maybe_unused]] Sums<T> dot{};
    // Lanes past the last row stay in the loop, since all must shuffle.
    for (unsigned first = thread.block() * block_rows; first < end; first += thread.blocks() * block_rows) {
      const unsigned row = first + (thread.index() >> shift);
      RowSums<T, Form> sums{};
      if (row < end) {
        const Offset begin = A.offsets[row] + part;
        const int count = int((A.offsets[row + 1] - begin + width - 1) >> shift);
        sums = sum_entries<Form>(count, v, [&](int k) {
          return Entry<T>{A.values[begin + (k << shift)], A.indices[begin + (k << shift)]};
        });
      }
      sums = combine_lanes(thread, sums, width);
      if (row >= end || part != 0) continue;
      if constexpr (with_dot) {
        dot.values[0] += store_row<Form>(v, LocalIndex(row), sums).values[0];
      } else {
        store_row<Form>(v, LocalIndex(row), sums);
      }
    }
    if constexpr (with_dot) return dot;
  }
};

inline constexpr int slice_rows = 32;

/// A column of a slice whose entries all lie on one diagonal of the matrix.
struct alignas(8) SliceDiagonal {
  LocalIndex offset;   ///< Column minus row.
  std::uint32_t rows;  ///< A bit for each row that has the entry.
};

/// 32 rows, padded to one width and stored column after column, so that their threads read whole
/// cache lines. Slices may share their values or their indices.
struct alignas(16) Slice {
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

/// A thread for each row. The rows of a slice take the same branch.
template <class T, class Form>
struct SlicedRowProduct {
  const Slice* slices;
  const SliceDiagonal* diagonals;
  const std::uint16_t* narrow;
  const LocalIndex* wide;
  const T* values;
  Operands<T> v;

  LINDEN_HOST_DEVICE RowSums<T, Form> row_sums(LocalIndex row) const {
    const Slice slice = slices[unsigned(row) / slice_rows];
    const unsigned lane = unsigned(row) % slice_rows;
    const Offset first_value = Offset{slice.first_value} * slice_rows + lane;
    const auto value = [&](int k) { return values[first_value + Offset{k} * slice_rows]; };
    if (slice.indices == Slice::Indices::implied) {
      const SliceDiagonal* diagonal = diagonals + slice.first_index;
      return sum_entries<Form>(slice.width, v, [&](int k) {
        const SliceDiagonal one = diagonal[k];
        return Entry<T>{value(k), one.rows >> lane & 1 ? row + one.offset : no_column};
      });
    }
    const Offset first = Offset{slice.first_index} * slice_rows + lane;
    if (slice.indices == Slice::Indices::narrow) {
      return sum_entries<Form>(slice.width, v, [&](int k) {
        const std::uint16_t index = narrow[first + Offset{k} * slice_rows];
        return Entry<T>{value(k), index == Slice::narrow_padding ? no_column : slice.base + index};
      });
    }
    return sum_entries<Form>(slice.width, v,
                             [&](int k) { return Entry<T>{value(k), wide[first + Offset{k} * slice_rows]}; });
  }

  LINDEN_HOST_DEVICE ProductResult<T, Form> operator()(LocalIndex row) const {
    return store_row<Form>(v, row, row_sums(row));
  }
};

template <class T>
using WholeRowKernels = List<GroupedProduct<T, OneColumn>, GroupedProduct<T, OneColumnAndDot>,
                             GroupedProduct<T, FourColumns>, SlicedRowProduct<T, OneColumn>,
                             SlicedRowProduct<T, OneColumnAndDot>, SlicedRowProduct<T, FourColumns>>;

}  // namespace linden::kernels
