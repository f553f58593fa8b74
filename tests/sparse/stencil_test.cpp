#include "io/reading.hpp"
#include "sparse/grid_blocks.hpp"

namespace linden::test {
namespace {

double stencil_entry(int points, int side, int row, int column) {
  int farthest = 0, steps = 0;
  for (int axis = 0; axis < 3; ++axis, row /= side, column /= side) {
    const int distance = std::abs(row % side - column % side);
    farthest = std::max(farthest, distance);
    steps += distance;
  }
  if (steps == 0) return points - 1;
  return (points > 7 ? farthest : steps) == 1 ? -1 : 0;
}

TEST(Stencil, CouplesEachNodeToItsNeighbours) {
  for (const int points : {5, 7, 9, 27}) {
    for (const int side : {1, 2, 5}) {
      const int rows = side * side * (points == 7 || points == 27 ? side : 1);
      Numbers wanted(rows * rows);
      for (int k = 0; k < rows * rows; ++k) wanted[k] = stencil_entry(points, side, k / rows, k % rows);
      for_each_scalar([&]<class T>(T) {
        EXPECT_EQ(dense(stencil<T>(cpu_context(), points, side)), wanted) << points << ':' << side;
      });
    }
  }
}

TEST(Stencil, HasTheRightCountWhenThreadsShareIt) {
  EXPECT_EQ(stencil<double>(cpu_context(), 27, 30).nonzeros(), 88 * 88 * 88);
  EXPECT_EQ(stencil<double>(cpu_context(), 7, 30).nonzeros(), 7 * 27000 - 6 * 900);
}

TEST(Stencil, RefusesWhatItCannotMake) {
  EXPECT_TRUE(refuses([] { stencil<double>(cpu_context(), 6, 3); }, {"5, 7, 9 or 27", "6"}));
  EXPECT_TRUE(refuses([] { stencil<double>(cpu_context(), 5, 0); }, {"at least 1"}));
  EXPECT_TRUE(refuses<ResourceError>([] { stencil<double>(cpu_context(), 7, 3000000000); },
                                     {"stencil:7:", "memory"}));
}

TEST(GridBlocks, NumberEachNodeOnceAndBlockAfterBlock) {
  for (const int dimensions : {2, 3}) {
    for (const int ranks : {1, 4, 6, 7, 8, 12}) {
      const GridBlocks blocks(dimensions, 7, ranks);
      EXPECT_EQ(blocks.are_slabs(), ranks == 1 || ranks == 7);
      GlobalIndex next = 0;
      for (int rank = 0; rank < ranks; ++rank) {
        for (const GlobalIndex node : blocks.nodes(rank)) EXPECT_EQ(blocks.number(node), next++);
      }
      EXPECT_EQ(next, dimensions == 2 ? 49 : 343);
    }
  }
  EXPECT_EQ(GridBlocks(3, 4, 8).nodes(0), (std::vector<GlobalIndex>{0, 1, 4, 5, 16, 17, 20, 21}));
}

}  // namespace
}  // namespace linden::test
