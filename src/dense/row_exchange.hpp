#pragma once

#include <span>
#include <vector>

#include "dense/gemm_args.hpp"
#include "dense/grid.hpp"

namespace linden::dense {

/// LAPACK's LASWP over a grid column: row `first + i` changes places with row
/// `pivots[i]`, for each i in turn. The rows from `first` on, "the top", lie in one block. In the end
/// pivot rows have risen to the top, and some of the top's rows have sunk to where those were.
class RowExchange {
 public:
  template <class T>
  struct Target {
    MatrixView<T> column;  ///< All of this rank's rows.
    T* top;  ///< Where this rank wants the new top, with the same stride. Its owner has it in place.
  };

  RowExchange(const ProcessGrid& grid, const BlockDistribution& rows, GlobalIndex first,
              std::span<const GlobalIndex> pivots);

  /// This rank's rows below the top that change, by local number.
  const std::vector<Offset>& sunk_rows() const { return sunk_rows_; }
  /// Those, and the top if this rank has it.
  std::vector<Offset> touched_rows() const;

  /// In one round of messages. Collective over the grid column.
  template <class T>
  void apply(std::span<const Target<T>> targets, HostVector<T>& buffer) const;

 private:
  /// The rows that one rank gives to the top and gets from it, by their positions in the top.
  struct RowMoves {
    std::vector<Offset> rising, sinking;
  };

  const Communicator& comm_;
  int top_owner_;
  Offset top_rows_, local_first_;
  std::vector<RowMoves> by_rank_;
  std::vector<Offset> rising_rows_, sunk_rows_;  ///< The local rows for this rank's RowMoves.
};

/// The same where one rank has all the rows.
template <class T>
void swap_rows(const MatrixView<T>& column, GlobalIndex first, std::span<const GlobalIndex> pivots);

}  // namespace linden::dense
