#pragma once

// Factorizations of matrices so small that a call to LAPACK would cost more than the arithmetic.

#include <algorithm>
#include <vector>

#include "core/scalar.hpp"

namespace linden {

/// A system of a few dozen rows, of which a set-up solves one for each row or block in the same memory.
template <class W>
class SmallSystem {
 public:
  /// All zeros, with `sides` right-hand sides.
  void reset(int rows, int sides) {
    rows_ = rows;
    width_ = rows + sides;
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

/// A generalized inverse of the row-major n × n matrix A, in `double` or its complex type. A is scaled to a
/// unit diagonal, and unknowns whose pivots are then at most `tolerance` are held at zero. So a singular A
/// gives a solution whenever there is one.
template <class W>
std::vector<W> generalized_inverse(int n, std::vector<W> A, double tolerance);

// In the following, `R(i, j)` returns a reference to an entry, so a caller keeps its own storage.

/// Cholesky factorization: overwrites the upper triangle of a Hermitian G with R, where G = R'R, and clears
/// the lower. `pivot_rule(pivot, diagonal)` sees each pivot and the entry of G that it came from. It returns
/// the pivot to use, or zero to drop the unknown, whose row of R is then zero.
template <class Entries, class PivotRule>
void cholesky(int n, const Entries& R, const PivotRule& pivot_rule) {
  for (int i = 0; i < n; ++i) {
    const double diagonal = std::real(R(i, i));
    for (int j = i; j < n; ++j) {
      for (int k = 0; k < i; ++k) R(i, j) -= conjugate(R(k, i)) * R(k, j);
    }
    const double pivot = pivot_rule(std::real(R(i, i)), diagonal);
    const double scale = pivot > 0 ? 1 / std::sqrt(pivot) : 0;
    R(i, i) = pivot;
    for (int j = 0; j < n; ++j) R(i, j) = j >= i && scale > 0 ? R(i, j) * scale : 0;
  }
}

/// Overwrites x with R⁻ᵀ x, not conjugated, for a Cholesky factor R. Dropped unknowns become zero.
template <class Entries, class T>
void forward_substitute(int n, const Entries& R, T* x) {
  using W = Accumulator<T>;
  for (int i = 0; i < n; ++i) {
    W sum = x[i];
    for (int k = 0; k < i; ++k) sum -= W(x[k]) * R(k, i);
    x[i] = R(i, i) == 0.0 ? T(0) : T(sum / std::real(R(i, i)));
  }
}

/// Overwrites x with R⁻¹ x, likewise.
template <class Entries, class T>
void back_substitute(int n, const Entries& R, T* x) {
  using W = Accumulator<T>;
  for (int i = n - 1; i >= 0; --i) {
    W sum = x[i];
    for (int k = i + 1; k < n; ++k) sum -= R(i, k) * W(x[k]);
    x[i] = R(i, i) == 0.0 ? T(0) : T(sum / std::real(R(i, i)));
  }
}

}  // namespace linden
