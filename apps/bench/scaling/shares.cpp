#include "bench/scaling/shares.hpp"

#include <algorithm>

#include "sparse/grid_blocks.hpp"

namespace linden::bench {
namespace {

/// One rank's block along one axis.
struct Extent {
  Offset size;
  bool before, after;  ///< Whether there is another block on that side.
  int stride;          ///< From its rank to that of the next block.

  bool has_neighbour(int step) const { return step == 0 || (step < 0 ? before : after); }
};

std::array<Extent, 3> extents_of(const GridBlocks& grid, int rank) {
  std::array<Extent, 3> extents{};
  for (int axis = 0, stride = 1; axis < 3; stride *= grid.blocks()[axis++]) {
    const int count = grid.blocks()[axis], block = rank / stride % count;
    extents[axis] = {grid.range(axis, block).size, block > 0, block + 1 < count, stride};
  }
  return extents;
}

/// A block trades a face with each neighbour; with corners, also an edge or a node with those beyond.
std::vector<Share::Message> halo_messages(const std::array<Extent, 3>& extents, bool corners, int rank) {
  std::vector<Share::Message> messages;
  for (int direction = 0; direction < 27; ++direction) {
    Share::Message message{rank, 1};
    int crossings = 0;
    for (int rest = direction; const Extent& extent : extents) {
      const int step = rest % 3 - 1;
      rest /= 3;
      crossings += step != 0;
      message.rank += step * extent.stride;
      message.values *= !extent.has_neighbour(step) ? 0 : step == 0 ? extent.size : 1;
    }
    if (message.values > 0 && (crossings == 1 || (corners && crossings > 1))) messages.push_back(message);
  }
  return messages;
}

Share block_share(const std::array<Extent, 3>& extents, bool corners, int rank) {
  const Offset rows = extents[0].size * extents[1].size * extents[2].size;
  if (rows == 0) return {};
  // A stencil with corners is a tensor product of three-point ones along the axes; one without is their sum.
  Offset inner_rows = 1, owned = corners ? 1 : rows, all = owned;
  for (const Extent& extent : extents) {
    const Offset cuts = int{extent.before} + int{extent.after}, links = 2 * (extent.size - 1);
    inner_rows *= std::max<Offset>(extent.size - cuts, 0);
    if (corners) {
      owned *= extent.size + links;
      all *= extent.size + links + cuts;
    } else {
      owned += links * (rows / extent.size);
      all += (links + cuts) * (rows / extent.size);
    }
  }
  const std::vector<Share::Message> messages = halo_messages(extents, corners, rank);
  return {rows, owned, rows - inner_rows, all - owned, messages, messages};
}

std::span<const LocalIndex> columns_below(const Pattern& A, LocalIndex row, LocalIndex limit) {
  const LocalIndex *begin = A.indices.data() + A.offsets[row], *end = A.indices.data() + A.offsets[row + 1];
  return {begin, limit == A.columns ? end : std::lower_bound(begin, end, limit)};
}

/// Each rank's first row, then `rows`.
std::vector<LocalIndex> balanced_starts(const Pattern& A, LocalIndex rows, int ranks) {
  const auto cost = [&](LocalIndex row) { return 1 + std::ssize(columns_below(A, row, rows)); };
  Offset total = 0, before = 0;
  for (LocalIndex row = 0; row < rows; ++row) total += cost(row);
  std::vector<LocalIndex> starts;
  for (LocalIndex row = 0; row < rows; before += cost(row++)) {
    while (before * ranks >= total * std::ssize(starts)) starts.push_back(row);
  }
  starts.resize(ranks + 1, rows);
  return starts;
}

}  // namespace

std::vector<Share> stencil_shares(Stencil stencil, int ranks) {
  const GridBlocks grid(stencil.dimensions(), stencil.side, ranks);
  std::vector<Share> shares;
  for (int rank = 0; rank < ranks; ++rank) {
    shares.push_back(block_share(extents_of(grid, rank), stencil.has_corners(), rank));
    if (shares.back().rows == 0) return {};
  }
  return shares;
}

std::vector<Share> matrix_shares(const Pattern& A, LocalIndex rows, int ranks) {
  if (rows < ranks) return {};
  const std::vector<LocalIndex> starts = balanced_starts(A, rows, ranks);
  std::vector<Share> shares(ranks);
  std::vector<LocalIndex> ghosts;
  for (int rank = 0; rank < ranks; ++rank) {
    Share& share = shares[rank];
    const LocalIndex first = starts[rank], last = starts[rank + 1];
    share.rows = last - first;
    ghosts.clear();
    for (LocalIndex row = first; row < last; ++row) {
      const std::size_t earlier = ghosts.size();
      for (const LocalIndex column : columns_below(A, row, rows)) {
        if (column < first || column >= last) {
          ghosts.push_back(column);
        } else {
          ++share.owned_entries;
        }
      }
      share.ghost_rows += ghosts.size() > earlier;
    }
    share.ghost_entries = std::ssize(ghosts);
    std::ranges::sort(ghosts);
    ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
    for (auto from = ghosts.begin(); from != ghosts.end();) {
      const auto owner = static_cast<int>(std::ranges::upper_bound(starts, *from) - starts.begin()) - 1;
      const auto to = std::lower_bound(from, ghosts.end(), starts[owner + 1]);
      share.receives.push_back({owner, to - from});
      shares[owner].sends.push_back({rank, to - from});
      from = to;
    }
  }
  return shares;
}

}  // namespace linden::bench
