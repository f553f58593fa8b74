#pragma once

#include <algorithm>
#include <vector>

#include "core/scalar.hpp"

namespace linden {

/// A dense system of a few dozen rows, of which a set-up solves one for each row or block. At that
/// size a call to LAPACK costs more than the arithmetic. The memory serves from one to the next.
template <class W>
class SmallSystem {
 public:
  /// All zeros, with `sides` right-hand sides.
  void reset(int rows, int sides) {
    rows_ = rows, width_ = rows + sides;
    entries_.assign(rows_ * width_, W(0));
    sizes_.resize(rows);
  }

  W& a(int i, int j) { return entries_[i * width_ + j]; }
  /// A right-hand side; after `solve`, the solution.
  W& b(int i, int side = 0) { return a(i, rows_ + side); }

  /// Gaussian elimination with scaled partial pivoting. Fails if a pivot is no more than `rounding`
  /// times the largest entry that its row had.
  bool solve(double rounding) {
    for (int i = 0; i < rows_; ++i) {
      sizes_[i] = std::numeric_limits<double>::min();
      for (int j = 0; j < rows_; ++j) sizes_[i] = std::max(sizes_[i], size(a(i, j)));
    }
    for (int k = 0; k < rows_; ++k) {
      int pivot = k;
      for (int i = k + 1; i < rows_; ++i) {
        if (size(a(i, k)) / sizes_[i] > size(a(pivot, k)) / sizes_[pivot]) pivot = i;
      }
      if (!(size(a(pivot, k)) > rounding * sizes_[pivot])) return false;
      if (pivot != k) std::swap_ranges(&a(k, 0), &a(k, 0) + width_, &a(pivot, 0));
      std::swap(sizes_[k], sizes_[pivot]);
      const W inverse = W(1) / a(k, k);
      for (int j = k + 1; j < width_; ++j) a(k, j) *= inverse;
      for (int i = k + 1; i < rows_; ++i) subtract_row(i, k, k + 1);
    }
    for (int k = rows_ - 1; k > 0; --k) {
      for (int i = 0; i < k; ++i) subtract_row(i, k, rows_);
    }
    return true;
  }

 private:
  static double size(W value) { return std::abs(std::real(value)) + std::abs(std::imag(value)); }

  void subtract_row(int i, int k, int first_column) {
    const W multiplier = a(i, k);
    if (multiplier == W(0)) return;
    for (int j = first_column; j < width_; ++j) a(i, j) -= multiplier * a(k, j);
  }

  int rows_ = 0, width_ = 0;
  std::vector<W> entries_;
  std::vector<double> sizes_;
};

}  // namespace linden
