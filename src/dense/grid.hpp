#pragma once

#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "linden/types.hpp"

namespace linden::dense {

struct GridShape {
  int rows = 1, columns = 1;
  bool by_columns = false;  ///< Whether consecutive ranks go down a column.

  int ranks() const { return rows * columns; }
  int row_of(int rank) const { return by_columns ? rank % rows : rank / columns; }
  int column_of(int rank) const { return by_columns ? rank / rows : rank % columns; }
};

/// Every grid of `ranks` ranks that is no taller than wide, the squarest first.
std::vector<GridShape> grid_shapes(int ranks);

/// How much of the matrix each row and each column of a grid gets; each list sums to one.
struct Weights {
  std::vector<double> rows, columns;

  static Weights even(const GridShape& shape);
  /// From each rank's speed. Even, unless that loses more than the noise of a measurement.
  static Weights balanced(const GridShape& shape, std::span<const double> speeds);

  double share(const GridShape& shape, int rank) const {
    return rows[shape.row_of(rank)] * columns[shape.column_of(rank)];
  }
  /// The speed of all ranks together, when each must wait for the one that ends last.
  double combined_speed(const GridShape& shape, std::span<const double> speeds) const;
};

/// P × Q ranks. Making one is collective over `comm`, which must have P Q ranks.
struct ProcessGrid {
  ProcessGrid(const Communicator& comm, const GridShape& grid_shape, Weights grid_weights);

  GridShape shape;
  Weights weights;
  int row, column;  ///< This rank's.
  Communicator all, along_row, down_column;
};

/// An owner for each of `count` items, in proportion to `weights` in every tail of the list, since LU
/// works on ever shorter tails. Equal weights take turns.
std::vector<int> assign_owners(Offset count, std::span<const double> weights);

/// A weighted block-cyclic distribution of a matrix's rows, or columns, over those of a process grid.
/// Each owner keeps its blocks in order.
class BlockDistribution {
 public:
  BlockDistribution(GlobalIndex size, Offset block, std::span<const double> weights, int me);

  Offset blocks() const { return std::ssize(owners_); }
  GlobalIndex start(Offset block) const { return std::min(block * block_, size_); }
  Offset width(Offset block) const { return start(block + 1) - start(block); }
  int owner(Offset block) const { return owners_[block]; }
  bool is_mine(Offset block) const { return owners_[block] == me_; }
  int owner_of_index(GlobalIndex index) const { return owners_[index / block_]; }

  /// The numbers of my blocks.
  const std::vector<Offset>& mine() const { return mine_; }
  /// How many of my blocks come before `block`, which may be the end.
  Offset blocks_before(Offset block) const { return before_[block]; }
  /// How many of my indices are below `index`: if it is mine, its local number.
  Offset local(GlobalIndex index) const;
  Offset local_size() const { return local(size_); }
  GlobalIndex global(Offset local) const { return mine_[local / block_] * block_ + local % block_; }

 private:
  GlobalIndex size_;
  Offset block_;
  int me_;
  std::vector<int> owners_;
  std::vector<Offset> mine_, before_;
};

}  // namespace linden::dense
