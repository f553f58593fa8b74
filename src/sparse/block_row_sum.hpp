#pragma once

#include "core/zeroed.hpp"
#include "sparse/row_writer.hpp"
#include "sparse/sort_row.hpp"

namespace linden {

/// A size known when compiling; wherever one is taken, a plain int serves for all other sizes.
template <int N>
using Fixed = std::integral_constant<int, N>;

/// Calls `body(rows, modes)` with Fixed sizes for the blocks of elastic problems.
template <class T, class Body>
auto with_block_sizes(int rows, int modes, const Body& body) {
  if constexpr (std::is_same_v<T, double>) {
    if (rows == 2 && modes == 3) return body(Fixed<2>(), Fixed<3>());
    if (rows == 3 && modes == 3) return body(Fixed<3>(), Fixed<3>());
    if (rows == 3 && modes == 6) return body(Fixed<3>(), Fixed<6>());
    if (rows == 6 && modes == 6) return body(Fixed<6>(), Fixed<6>());
  }
  return body(rows, modes);
}

/// A dense block whose rows are `stride` apart.
template <class T>
struct Strided {
  const T* first;
  Offset stride;
  T operator()(int i, int j) const { return first[i * stride + j]; }
};

/// c += a b, where c is `height` × `width` and stored row after row.
template <class T, class Height, class Depth, class Width>
void add_product(T* __restrict c, Strided<T> a, Strided<T> b, Height height, Depth depth, Width width) {
  for (int i = 0; i < height; ++i) {
    for (int j = 0; j < width; ++j) {
      T sum = c[i * width + j];
      for (int k = 0; k < depth; ++k) sum += a(i, k) * b(k, j);
      c[i * width + j] = sum;
    }
  }
}

/// Adds up one sparse row of `height` × `width` blocks (Gustavson 1978). Columns here count blocks.
template <class T, class Height, class Width>
class BlockRowSum {
 public:
  BlockRowSum(LocalIndex columns, Height height, Width width)
      : height_(height), width_(width), slots_(columns) {}

  /// The block in a column, zero if it is new.
  T* at(LocalIndex column) {
    LocalIndex& slot = slots_.data()[column];
    if (slot == 0) {
      if (count_ + RowRanker::lanes >= std::ssize(columns_)) grow(2 * count_ + 64);
      columns_[count_] = column;
      slot = ++count_;
    }
    return values_.data() + Offset{slot - 1} * height_ * width_;
  }

  /// Adds `a` times the block row of B that starts at `row`; B's blocks are full and `depth` high.
  template <class Depth>
  void add_row(Strided<T> a, const Csr<T>& B, LocalIndex row, Depth depth) {
    const Offset length = B.length(row);
    for (Offset k = B.begin(row), end = k + length; k < end; k += width_) {
      add_product(at(B.index(k) / width_), a, {B.values().data() + k, length}, height_, depth, width_);
    }
  }

  /// The blocks so far, in the order first met.
  LocalIndex size() const { return count_; }
  LocalIndex column(LocalIndex k) const { return columns_[k]; }
  Strided<T> block(LocalIndex k) const { return {values_.data() + Offset{k} * height_ * width_, width_}; }

  void clear() {
    for (LocalIndex k = 0; k < count_; ++k) slots_.data()[columns_[k]] = 0;
    std::fill_n(values_.data(), Offset{count_} * height_ * width_, T(0));
    count_ = 0;
  }

  /// Writes the `height` rows, sorted, and clears.
  void flush(RowWriter<T>& writer) {
    const Offset length = Offset{count_} * width_;
    const auto room = writer.append(length, height_);
    ranker_.rank(columns_.data(), count_, [&](LocalIndex k, LocalIndex rank) {
      for (int i = 0; i < height_; ++i) {
        for (int j = 0; j < width_; ++j) {
          room.indices[i * length + rank * width_ + j] = column(k) * width_ + j;
          room.values[i * length + rank * width_ + j] = block(k)(i, j);
        }
      }
    });
    clear();
  }

 private:
  void grow(Offset blocks) {
    columns_.resize(blocks);
    values_.resize(blocks * height_ * width_);
  }

  Height height_;
  Width width_;
  Zeroed<LocalIndex> slots_;  ///< From 1; 0 for a column not yet met.
  std::vector<LocalIndex> columns_;
  std::vector<T> values_;
  LocalIndex count_ = 0;
  RowRanker ranker_;
};

}  // namespace linden
