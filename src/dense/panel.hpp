#pragma once

#include <array>
#include <optional>
#include <span>

#include "dense/matrix.hpp"

namespace linden::dense {

/// Factors block columns with partial pivoting, recursively (Toledo 1997), so that nearly all of the
/// work is GEMMs. It runs on the scheduler's driver.
template <class T>
class PanelFactorizer {
 public:
  explicit PanelFactorizer(DenseMatrix<T>& A);

  /// Factors block column `k` from its diagonal block down. Every rank of the grid column gets the
  /// pivots, and that block in `top`, which on its owner must be the block itself. Collective over the
  /// grid column.
  void factor(Offset k, const MatrixView<T>& top, std::span<GlobalIndex> pivots);

  /// The first column that had no pivot, among those that this rank has factored.
  std::optional<GlobalIndex> zero_pivot() const { return zero_pivot_; }

 private:
  /// The recursion ends at one cache line of each row.
  static constexpr Offset leaf_width = 64 / sizeof(T);
  using LeafRow = std::array<T, leaf_width>;

  /// A rank's best pivot row, for the search over the grid column.
  struct PivotCandidate {
    GlobalIndex row = -1;  ///< Negative if it has none.
    LeafRow entries{};
    LeafRow diagonal_row{};  ///< From the rank that has it.
  };

  void factor_columns(Offset first, Offset count);
  void factor_leaf(Offset first, Offset count);
  /// Chooses the pivot for column `j` of the leaf, moves its row to the diagonal, and returns that row.
  LeafRow pivot(Offset first, Offset count, Offset j, Offset largest);
  void exchange_rows(Offset first, Offset count);

  DenseMatrix<T>& A_;
  MatrixView<T> column_, top_;
  GlobalIndex start_ = 0;  ///< The panel's first row and column.
  std::span<GlobalIndex> pivots_;
  std::optional<GlobalIndex> zero_pivot_;
  Offset leaf_stride_;
  HostVector<T> leaf_;  ///< By columns, with all local rows.
  HostVector<T> buffer_;
};

}  // namespace linden::dense
