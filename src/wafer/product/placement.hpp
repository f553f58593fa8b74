#pragma once

// Where the fabric pipeline puts things. Vector elements are dealt to the PEs like cards, and entry
// (i, j) lies in the row of PEs that owns y(i) and the column that owns x(j). So whatever the
// pattern, x travels only along columns and y only along rows, and a long row is split among a
// whole row of PEs.

#include "sparse/csr.hpp"
#include "wafer/product/blocks.hpp"

namespace linden::wafer {

/// Who owns each element of a vector. It depends only on the length, the grid and `shuffled`.
struct Dealing {
  Dealing(LocalIndex length, Grid grid, bool shuffled);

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
  /// Deals in turn along the grid's diagonals, which spreads a band evenly. If the pattern resonates
  /// with that, it deals at random instead.
  Placement(const Pattern& A, Grid grid);

  const Dealing& x() const { return *x_; }
  const Dealing& y() const { return *y_; }
  const Census& census() const { return census_; }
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
  std::shared_ptr<const Dealing> x_, y_;
  Census census_;
};

}  // namespace linden::wafer
