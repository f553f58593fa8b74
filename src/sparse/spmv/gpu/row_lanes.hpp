#pragma once

#include "exec/gpu/lanes.hpp"
#include "sparse/spmv/kernels.hpp"

namespace linden::kernels {

/// A lane takes every `parts`-th entry of its row, from the `part`-th on.
struct RowLane {
  LocalIndex row;
  int part, parts;
};

/// The least shift that leaves each lane of a row of mean length at most `entries`, up to a whole group.
inline int shift_for_mean_row(LocalIndex rows, Offset nonzeros, Offset entries) {
  int shift = 0;
  while ((1 << shift) < smallest_group && (entries << shift) * rows < nonzeros) ++shift;
  return shift;
}

/// The base of a cooperative kernel with 2^`shift` neighbouring lanes on each row of a CSR matrix.
struct ByLanes {
  using Shared = NothingShared;
  int shift;

  Offset threads(LocalIndex rows) const { return Offset{rows} << shift; }

  /// Calls `work(lane)` on every lane, since all must shuffle. Those past the last row get `rows` as theirs.
  template <class Thread, class Work>
  LINDEN_DEVICE void for_each_lane(const Thread& thread, LocalIndex rows, const Work& work) const {
    const int parts = 1 << shift, part = thread.index() & (parts - 1);
    const unsigned block_rows = Thread::block_size >> shift, end = rows;
    for (unsigned first = thread.block() * block_rows; first < end; first += thread.blocks() * block_rows) {
      const unsigned row = first + (thread.index() >> shift);
      work(RowLane{LocalIndex(row < end ? row : end), part, parts});
    }
  }

  /// Combines the `Reduced` that `share(lane)` gives on each lane, and calls `finish(row, total)` on one.
  template <class Thread, class Share, class Finish>
  LINDEN_DEVICE void for_each_row(const Thread& thread, LocalIndex rows, const Share& share,
                                  const Finish& finish) const {
    for_each_lane(thread, rows, [&](RowLane lane) {
      decltype(share(lane)) total{};
      if (lane.row < rows) total = share(lane);
      total = combine_lanes(thread, total, lane.parts);
      if (lane.row < rows && lane.part == 0) finish(lane.row, total);
    });
  }
};

}  // namespace linden::kernels
