#pragma once

#include <array>
#include <vector>

#include "linden/types.hpp"

namespace linden {

/// A square or cubic grid, cut into a block for each rank so that the cuts are least. Nodes are
/// numbered block after block; natural numbers run along x, then y, then z.
class GridBlocks {
 public:
  GridBlocks(int dimensions, GlobalIndex side, int ranks);

  /// Whether only the last axis is cut, so that the two numberings are the same.
  bool are_slabs() const;
  /// The natural numbers of a rank's nodes, in order.
  std::vector<GlobalIndex> nodes(int rank) const;
  GlobalIndex number(GlobalIndex natural) const;

  /// The blocks along each axis. Ranks run along x, then y, then z.
  const std::array<int, 3>& blocks() const { return blocks_; }
  /// One block's extent along an axis.
  struct Range {
    GlobalIndex first, size;
  };
  Range range(int axis, GlobalIndex block) const;

 private:
  int dimensions_;
  std::array<GlobalIndex, 3> sides_;
  std::array<int, 3> blocks_{1, 1, 1};
};

}  // namespace linden
