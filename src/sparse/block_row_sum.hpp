#pragma once

#include "core/simd_dispatch.hpp"
#include "core/zeroed.hpp"
#include "sparse/row_writer.hpp"
#include "sparse/sort_row.hpp"

namespace linden {

/// A size known when compiling; wherever one is taken, a plain int serves for all other sizes.
template <int N>
using Fixed = std::integral_constant<int, N>;

/// Calls `body(rows, modes)` with Fixed sizes for the blocks of elastic problems.
template <class T, class Body>
void with_block_sizes(int rows, int modes, const Body& body) {
  if constexpr (std::is_same_v<T, double>) {
    const auto run = [&](auto r, auto m) { with_wide_simd([&] { body(r, m); }); };
    if (rows == 2 && modes == 3) return run(Fixed<2>(), Fixed<3>());
    if (rows == 3 && modes == 3) return run(Fixed<3>(), Fixed<3>());
    if (rows == 3 && modes == 6) return run(Fixed<3>(), Fixed<6>());
    if (rows == 6 && modes == 6) return run(Fixed<6>(), Fixed<6>());
  }
  body(rows, modes);
}

/// A dense block whose rows are `stride` apart.
template <class T>
struct Strided {
  const T* first;
  Offset stride;
  T operator()(int i, int j) const { return first[i * stride + j]; }
};

template <class T>
struct Transposed {
  Strided<T> block;
  T operator()(int i, int j) const { return block(j, i); }
};

/// `add_product` for the `Lanes` columns from j on, which are one SIMD register.
template <int Lanes, class T, class Left, int Height, int Depth>
void add_columns(T* c, int width, int j, const Left& a, Strided<T> b, Fixed<Height> /*height*/,
                 Fixed<Depth> /*depth*/) {
  using Register [[gnu::vector_size(Lanes * sizeof(T)), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;
  Register rows[Depth];
#pragma GCC unroll 8
  for (int k = 0; k < Depth; ++k) rows[k] = *reinterpret_cast<const Register*>(b.first + k * b.stride + j);
#pragma GCC unroll 8
  for (int i = 0; i < Height; ++i) {
    Register sum = *reinterpret_cast<const Register*>(c + i * width + j);
#pragma GCC unroll 8
    for (int k = 0; k < Depth; ++k) sum += a(i, k) * rows[k];
    *reinterpret_cast<Register*>(c + i * width + j) = sum;
  }
}

/// c += a b, where c is `height` × `width` and stored row after row.
template <class T, class Left, class Height, class Depth, class Width>
void add_product(T* __restrict c, const Left& a, Strided<T> b, Height height, Depth depth, Width width) {
  int done = 0;
  if constexpr (!std::is_same_v<Width, int>) {
    if constexpr (Width::value >= 4) add_columns<4>(c, width, std::exchange(done, 4), a, b, height, depth);
    if constexpr (Width::value % 4 >= 2) {
      add_columns<2>(c, width, done, a, b, height, depth);
      done += 2;
    }
  }
  for (int i = 0; i < height; ++i) {
    for (int j = done; j < width; ++j) {
      T sum = c[i * width + j];
      for (int k = 0; k < depth; ++k) sum += a(i, k) * b(k, j);
      c[i * width + j] = sum;
    }
  }
}

/// The sparse accumulator of SpGEMM, for one row of `height` × `width` blocks. Columns here count blocks.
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
  template <class Left, class Depth>
  void add_row(const Left& a, const Csr<T>& B, LocalIndex row, Depth depth) {
    const Offset length = B.length(row);
    for (Offset k = B.begin(row), end = k + length; k < end; k += width_) {
      add_product(at(B.index(k) / width_), a, {B.values().data() + k, length}, height_, depth, width_);
    }
  }

  /// Adds the transposes of the products of b' and each block of that row; those are `height` square.
  void add_transposed_row(Strided<T> b, const Csr<T>& A, LocalIndex row) {
    const Offset length = A.length(row);
    for (Offset k = A.begin(row), end = k + length; k < end; k += height_) {
      add_product(at(A.index(k) / height_), Transposed<T>{{A.values().data() + k, length}}, b, height_,
                  height_, width_);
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
  [[gnu::noinline]] void grow(Offset blocks) {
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
