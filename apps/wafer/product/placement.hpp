#pragma once

// The fabric pipeline's 2-D distribution. Vector elements are distributed cyclically over the PEs, and entry
// (i, j) lies in the row of PEs that owns y(i) and the column that owns x(j). So whatever the pattern, x
// travels only along columns and y only along rows, and a long row is split among a whole row of PEs.

#include "sparse/csr.hpp"
#include "wafer/product/blocks.hpp"

namespace linden::wafer {

/// The owner of each element of a vector. It depends only on the length, the grid and `shuffled`.
struct VectorDistribution {
  VectorDistribution(LocalIndex length, Grid grid, bool shuffled);

  Shares shares;
  HostVector<LocalIndex> order;  ///< The elements of all shares, end to end.
};

/// The blocks, with the places of their columns and rows in the streams that pass their PEs.
struct PackedFabric {
  PackedBlocks blocks;
  HostVector<std::int32_t> x_places, y_places;
};

class Placement {
 public:
  /// Distributes cyclically along the grid's diagonals, which balances a banded matrix. If that leaves the
  /// load uneven, it distributes at random instead.
  Placement(const Pattern& A, Grid grid);

  const VectorDistribution& x() const { return *x_; }
  const VectorDistribution& y() const { return *y_; }
  const BlockSizes& block_sizes() const { return block_sizes_; }
  /// The longest stream along a column of PEs, and along a row.
  LocalIndex x_stream() const {
    return (static_cast<Offset>(x_->order.size()) + grid_.width - 1) / grid_.width;
  }
  LocalIndex y_stream() const {
    return (static_cast<Offset>(y_->order.size()) + grid_.height - 1) / grid_.height;
  }

  /// What the fullest PE needs for its block and its shares of x, y and `more_vectors` like y.
  std::int64_t bytes(int more_vectors) const;

  PackedFabric pack(const Csr<double>& A) const;

 private:
  class Walk;
  Placement(const Pattern& A, Grid grid, bool shuffled);

  Grid grid_;
  std::shared_ptr<const VectorDistribution> x_, y_;
  BlockSizes block_sizes_;
};

}  // namespace linden::wafer
