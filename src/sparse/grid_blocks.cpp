#include "sparse/grid_blocks.hpp"

#include <limits>

namespace linden {

GridBlocks::GridBlocks(int dimensions, GlobalIndex side, int ranks)
    : dimensions_(dimensions), sides_{side, side, dimensions == 3 ? side : 1} {
  blocks_[dimensions - 1] = ranks;
  // All cuts have the same area. Among equals the first wins, which keeps the lines along x long.
  int least = std::numeric_limits<int>::max();
  for (int x = 1; x <= ranks; ++x) {
    for (int y = 1; ranks % x == 0 && y <= ranks / x; ++y) {
      const int z = ranks / x / y;
      if (x * y * z != ranks || x > side || y > side || z > sides_[2] || x + y + z >= least) continue;
      least = x + y + z;
      blocks_ = {x, y, z};
    }
  }
}

bool GridBlocks::are_slabs() const { return blocks_[0] == 1 && (dimensions_ == 2 || blocks_[1] == 1); }

GridBlocks::Range GridBlocks::range(int axis, GlobalIndex block) const {
  const GlobalIndex first = sides_[axis] * block / blocks_[axis];
  return {first, sides_[axis] * (block + 1) / blocks_[axis] - first};
}

std::vector<GlobalIndex> GridBlocks::nodes(int rank) const {
  const Range x = range(0, rank % blocks_[0]), y = range(1, rank / blocks_[0] % blocks_[1]),
              z = range(2, rank / blocks_[0] / blocks_[1]);
  std::vector<GlobalIndex> natural;
  natural.reserve(x.size * y.size * z.size);
  for (GlobalIndex k = z.first; k < z.first + z.size; ++k) {
    for (GlobalIndex j = y.first; j < y.first + y.size; ++j) {
      for (GlobalIndex i = x.first; i < x.first + x.size; ++i)
        natural.push_back((k * sides_[1] + j) * sides_[0] + i);
    }
  }
  return natural;
}

GlobalIndex GridBlocks::number(GlobalIndex natural) const {
  const GlobalIndex line = natural / sides_[0], i = natural % sides_[0], j = line % sides_[1],
                    k = line / sides_[1];
  const auto around = [&](int axis, GlobalIndex at) {
    return range(axis, ((at + 1) * blocks_[axis] - 1) / sides_[axis]);
  };
  const Range x = around(0, i), y = around(1, j), z = around(2, k);
  const GlobalIndex before = (z.first * sides_[1] + y.first * z.size) * sides_[0] + x.first * y.size * z.size;
  return before + ((k - z.first) * y.size + j - y.first) * x.size + i - x.first;
}

}  // namespace linden
