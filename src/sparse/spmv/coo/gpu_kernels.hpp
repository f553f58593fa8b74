#pragma once

#include "sparse/spmv/gpu/pieces.hpp"
#include "sparse/spmv/gpu/row_sums.hpp"

namespace linden::kernels {

inline constexpr int coo_tile = 256;

/// COO by segmented reduction (Bell and Garland 2009). An item is a tile of entries, which one lane
/// group sums; no piece crosses a tile's end. Every row has an entry, if only padding, and one more
/// target, unlike any other, follows the last tile.
template <class T>
struct CooSegmentedSpmv {
  using Shared = NothingShared;
  using Result = void;
  const LocalIndex *targets, *indices;
  const T* values;
  PieceSink<T> sink;

  Offset threads(LocalIndex tiles) const { return Offset{tiles} * 64; }

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& /*shared*/, LocalIndex tiles) const {
    const int lanes = thread.group_size(), lane = lane_of(thread), groups = Thread::block_size / lanes;
    for (int tile = thread.block() * groups + thread.index() / lanes; tile < tiles;
         tile += thread.blocks() * groups) {
      T carried(0);  // Of the piece that the previous step left open.
      for (int step = 0; step < coo_tile; step += lanes) {
        const Offset position = Offset{tile} * coo_tile + step + lane;
        const LocalIndex column = indices[position], target = targets[position];
        const bool closes = targets[position + 1] != target;
        T sum = values[position] * (column == no_column ? T(0) : sink.v.x[column]);
        if (lane == 0) sum += carried;
        for (int distance = 1; distance < lanes; distance *= 2) {
          const Term before = thread.shuffle(Term{sum, target}, lane < distance ? lane : lane - distance);
          if (lane >= distance && before.target == target) sum += before.sum;
        }
        if (closes) sink.take(target, sum);
        carried = thread.shuffle(closes ? T(0) : sum, lanes - 1);
      }
    }
  }

 private:
  struct Term {
    T sum;
    LocalIndex target;
  };
};

}  // namespace linden::kernels
