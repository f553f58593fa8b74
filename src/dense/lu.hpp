#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "dense/matrix.hpp"

namespace linden::dense {

template <class T>
class RightLookingLu;

/// The block size where no trial has chosen one.
Offset usual_block(GlobalIndex order, const Scheduler& scheduler);

/// LU with partial pivoting, in place. Exchanges are not applied to earlier block columns, so `solve`
/// replays them step by step. Every call is collective over the grid.
template <class T>
class Lu {
 public:
  /// Takes all the memory that factoring needs. The matrix must outlive it.
  Lu(DenseMatrix<T>& A, const Options& options);
  ~Lu();

  /// `progress` is given the fraction of the operations that have been started, after each step.
  void factor(const std::function<void(double)>& progress = {});
  /// The first column that had no pivot: the matrix is then singular, and `solve` is of no use.
  std::optional<GlobalIndex> zero_pivot() const { return zero_pivot_; }

  /// x = A⁻¹ x. Every rank has all of x.
  void solve(std::span<T> x) const;

 private:
  void substitute(Offset k, bool forward, std::span<T> x, std::vector<T>& terms) const;

  DenseMatrix<T>& A_;
  std::vector<GlobalIndex> pivots_;
  std::optional<GlobalIndex> zero_pivot_;
  std::unique_ptr<RightLookingLu<T>> factorization_;
};

}  // namespace linden::dense
