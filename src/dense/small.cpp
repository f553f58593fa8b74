#include "dense/small.hpp"

#include <utility>

namespace linden {
namespace {

/// Gauss-Jordan exchanges with rook pivoting. Each exchange makes one unknown depend on one
/// right-hand side in place of the reverse; after all of them the table is the inverse.
template <class W>
class GaussJordan {
 public:
  GaussJordan(std::vector<W> table, int size, double smallest)
      : table_(std::move(table)), size_(size), unknown_of_(size, -1), row_of_(size, -1) {
    for (int step = 0; step < size; ++step) {
      const auto [row, column] = find_pivot(smallest);
      if (!(std::abs(at(row, column)) > smallest)) break;
      exchange(row, column);
    }
  }

  /// Entry (unknown, equation) of the inverse.
  W inverse(int unknown, int equation) {
    return row_of_[unknown] >= 0 && unknown_of_[equation] >= 0 ? at(row_of_[unknown], unknown_of_[equation])
                                                               : W(0);
  }

 private:
  W& at(int row, int column) { return table_[static_cast<std::size_t>(row) * size_ + column]; }

  /// Starts from the largest diagonal entry, which in a definite matrix is the largest of all, so
  /// symmetry is kept. Only if that leads nowhere is every entry searched.
  std::pair<int, int> find_pivot(double smallest) {
    std::pair<int, int> best;
    double most = -1;
    const auto consider = [&](int row, int column) {
      if (unknown_of_[row] >= 0 || row_of_[column] >= 0 || !(std::norm(at(row, column)) > 2 * most))
        return false;
      best = {row, column};
      most = std::norm(at(row, column));
      return true;
    };
    for (int i = 0; i < size_; ++i) consider(i, i);
    for (bool moved = most >= 0; moved;) {
      moved = false;
      for (int i = 0; i < size_; ++i) moved |= consider(i, best.second) || consider(best.first, i);
    }
    if (most > smallest * smallest) return best;
    for (int k = 0; k < size_ * size_; ++k) consider(k / size_, k % size_);
    return best;
  }

  void exchange(int row, int column) {
    W* __restrict pivot_row = &at(row, 0);
    const W reciprocal = W(1) / std::exchange(pivot_row[column], W(-1));
    for (int j = 0; j < size_; ++j) pivot_row[j] *= -reciprocal;
    for (int i = 0; i < size_; ++i) {
      if (i == row || at(i, column) == W(0)) continue;
      W* __restrict other = &at(i, 0);
      const W factor = std::exchange(other[column], W(0));
      for (int j = 0; j < size_; ++j) other[j] += factor * pivot_row[j];
    }
    unknown_of_[row] = column;
    row_of_[column] = row;
  }

  std::vector<W> table_;
  int size_;
  std::vector<int> unknown_of_, row_of_;
};

}  // namespace

template <class W>
std::vector<W> generalized_inverse(int n, std::vector<W> A, double tolerance) {
  std::vector<double> scale(n);
  for (int i = 0; i < n; ++i) {
    double largest = 0;
    for (int j = 0; j < n; ++j) largest = std::max(largest, std::abs(A[i * n + j]));
    const double diagonal = std::abs(A[i * n + i]);
    scale[i] = largest > 0 ? 1 / std::sqrt(diagonal > 0 ? diagonal : largest) : 1;
  }
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) A[i * n + j] = scale[i] * A[i * n + j] * scale[j];
  }
  std::vector<W> inverse(A.size());
  GaussJordan<W> elimination(std::move(A), n, tolerance);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) inverse[i * n + j] = scale[i] * elimination.inverse(i, j) * scale[j];
  }
  return inverse;
}

template std::vector<double> generalized_inverse(int, std::vector<double>, double);
template std::vector<std::complex<double>> generalized_inverse(int, std::vector<std::complex<double>>,
                                                               double);

}  // namespace linden
