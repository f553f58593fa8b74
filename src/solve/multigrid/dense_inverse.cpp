#include "solve/multigrid/dense_inverse.hpp"

#include <vector>

namespace linden {
namespace {

/// Gauss-Jordan exchanges with rook pivoting. Each exchange makes one unknown depend on one
/// right-hand side in place of the reverse; after all of them the table is the inverse.
template <class V>
class Exchanges {
 public:
  Exchanges(std::vector<V> table, int size, double smallest)
      : table_(std::move(table)), size_(size), unknown_of_(size, -1), row_of_(size, -1) {
    for (int step = 0; step < size; ++step) {
      const auto [row, column] = find_pivot(smallest);
      if (!(std::abs(at(row, column)) > smallest)) break;
      exchange(row, column);
    }
  }

  /// Entry (unknown, equation) of the inverse.
  V inverse(int unknown, int equation) {
    return row_of_[unknown] >= 0 && unknown_of_[equation] >= 0 ? at(row_of_[unknown], unknown_of_[equation])
                                                               : V(0);
  }

 private:
  V& at(int row, int column) { return table_[static_cast<std::size_t>(row) * size_ + column]; }

  /// Starts from the largest diagonal entry, which in a definite matrix is the largest of all, so
  /// symmetry is kept. Only if that leads nowhere is every entry searched.
  std::pair<int, int> find_pivot(double smallest) {
    std::pair<int, int> best;
    double most = -1;
    const auto consider = [&](int row, int column) {
      if (unknown_of_[row] >= 0 || row_of_[column] >= 0 || !(std::norm(at(row, column)) > 2 * most))
        return false;
      best = {row, column}, most = std::norm(at(row, column));
      return true;
    };
    for (int i = 0; i < size_; ++i) consider(i, i);
    for (bool moved = most >= 0; moved;) {
      moved = false;
      for (int i = 0; i < size_; ++i) moved |= consider(i, best.second) || consider(best.first, i);
    }
    for (int k = 0, all = most > smallest * smallest ? 0 : size_ * size_; k < all; ++k)
      consider(k / size_, k % size_);
    return best;
  }

  void exchange(int row, int column) {
    V* __restrict pivot_row = &at(row, 0);
    const V reciprocal = V(1) / std::exchange(pivot_row[column], V(-1));
    for (int j = 0; j < size_; ++j) pivot_row[j] *= -reciprocal;
    for (int i = 0; i < size_; ++i) {
      if (i == row || at(i, column) == V(0)) continue;
      V* __restrict other = &at(i, 0);
      const V factor = std::exchange(other[column], V(0));
      for (int j = 0; j < size_; ++j) other[j] += factor * pivot_row[j];
    }
    unknown_of_[row] = column;
    row_of_[column] = row;
  }

  std::vector<V> table_;
  int size_;
  std::vector<int> unknown_of_, row_of_;
};

}  // namespace

template <class T>
Csr<T> dense_inverse(const Csr<T>& A) {
  using V = Wide<T>;
  const int size = A.rows();
  std::vector<double> scale(size);
  for (int i = 0; i < size; ++i) {
    double largest = 0;
    for (Offset k = A.begin(i); k < A.end(i); ++k) largest = std::max<double>(largest, std::abs(A.value(k)));
    const double diagonal = std::abs(A.at(i, i));
    scale[i] = largest > 0 ? 1 / std::sqrt(diagonal > 0 ? diagonal : largest) : 1;
  }
  std::vector<V> table(static_cast<std::size_t>(size) * size);
  for (int i = 0; i < size; ++i) {
    for (Offset k = A.begin(i); k < A.end(i); ++k)
      table[i * size + A.index(k)] = scale[i] * V(A.value(k)) * scale[A.index(k)];
  }
  // The rounding of all the finer levels has gathered in the entries.
  Exchanges<V> exchanges(std::move(table), size, std::pow(epsilon<T>, 0.66));

  Pattern pattern{size, HostVector<Offset>(size + 1, 0), {}};
  HostVector<T> values;
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      pattern.indices.push_back(j);
      values.push_back(static_cast<T>(scale[i] * exchanges.inverse(i, j) * scale[j]));
    }
    pattern.offsets[i + 1] = std::ssize(values);
  }
  return {std::move(pattern), std::move(values)};
}

#define INSTANTIATE(T) template Csr<T> dense_inverse(const Csr<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
