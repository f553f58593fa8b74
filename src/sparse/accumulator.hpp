#pragma once

#include <cstdlib>
#include <memory>
#include <new>

#include "sparse/row_writer.hpp"
#include "sparse/sort_row.hpp"

namespace linden {

/// A size known when compiling; wherever one is taken, a plain int serves for all other sizes.
template <int N>
using Fixed = std::integral_constant<int, N>;

/// Calls `body(rows, modes)` with Fixed sizes for the blocks of scalar and elastic problems.
template <class T, class Body>
auto with_block_sizes(int rows, int modes, const Body& body) {
  if (rows == 1 && modes == 1) return body(Fixed<1>(), Fixed<1>());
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

/// Adds up one sparse row of `height` × `width` blocks (Gustavson 1978), with no branch on whether
/// a column is new. Columns here count blocks.
template <class T, class Height = Fixed<1>, class Width = Fixed<1>>
class Accumulator {
 public:
  /// The table of slots is zeroed lazily, so a thread pays only for the columns that it meets.
  explicit Accumulator(LocalIndex columns, Height height = {}, Width width = {})
      : height_(height),
        width_(width),
        slots_(static_cast<LocalIndex*>(std::calloc(columns + 1, sizeof(LocalIndex))), std::free) {
    if (!slots_) throw std::bad_alloc();
  }

  /// Calls `add(k, block)` for k in [0, count), with the block of the column `column_of(k)`.
  template <class ColumnOf, class Add>
  void add(Offset count, const ColumnOf& column_of, const Add& add) {
    if (count_ + count >= std::ssize(columns_)) grow(2 * (count_ + count) + 64);
    LocalIndex *slots = slots_.get(), *columns = columns_.data(), next = count_ + 1;
    T* values = values_.data();
    for (Offset k = 0; k < count; ++k) {
      const LocalIndex column = column_of(k), known = slots[column];
      const LocalIndex slot = known | (next & -static_cast<LocalIndex>(known == 0));
      next += known == 0;
      slots[column] = slot;
      columns[slot] = column;
      add(k, values + Offset{slot} * height_ * width_);
    }
    count_ = next - 1;
  }

  /// Adds `a` times the block row of B that starts at `row`; B's blocks are full and `depth` high.
  template <class Depth>
  void add_row(Strided<T> a, const Csr<T>& B, LocalIndex row, Depth depth) {
    const Offset length = B.length(row);
    const LocalIndex* indices = B.indices().data() + B.begin(row);
    const T* values = B.values().data() + B.begin(row);
    const auto column_of = [=, width = width_](Offset k) { return indices[k * width] / width; };
    if constexpr (std::is_same_v<Height, Fixed<1>> && std::is_same_v<Width, Fixed<1>> &&
                  std::is_same_v<Depth, Fixed<1>>) {
      add(length, column_of, [=, factor = *a.first](Offset k, T* sum) { *sum += factor * values[k]; });
    } else {
      add(length / width_, column_of, [=, this](Offset k, T* block) {
        add_product(block, a, {values + k * width_, length}, height_, depth, width_);
      });
    }
  }

  /// The blocks so far, in the order first met.
  LocalIndex size() const { return count_; }
  LocalIndex column(LocalIndex k) const { return columns_[k + 1]; }
  Strided<T> block(LocalIndex k) const { return {values_.data() + Offset{k + 1} * height_ * width_, width_}; }

  void clear() {
    for (LocalIndex slot = 1; slot <= count_; ++slot) slots_[columns_[slot]] = 0;
    std::fill_n(values_.data(), Offset{count_ + 1} * height_ * width_, T(0));
    count_ = 0;
  }

  /// Writes the `height` rows, sorted, and clears.
  void flush(RowWriter<T>& writer) {
    const Offset length = Offset{count_} * width_;
    const auto room = writer.append(length, height_);
    std::copy_n(columns_.data() + 1, count_, ranker_.room(count_));
    ranker_.rank(count_, [&](LocalIndex k, LocalIndex rank) {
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
  std::unique_ptr<LocalIndex[], decltype(&std::free)> slots_;  ///< From 1; 0 for a column not yet met.
  std::vector<LocalIndex> columns_ = std::vector<LocalIndex>(1);
  std::vector<T> values_ = std::vector<T>(height_ * width_);
  LocalIndex count_ = 0;
  RowRanker ranker_;
};

}  // namespace linden
