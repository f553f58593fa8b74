#pragma once

// Products that share out entries evenly, whatever the rows' lengths, for one column. A row may then
// be cut into pieces. Their sums are joined by later launches, not by atomics, so bits repeat.

#include "kernels/gpu/whole_rows.hpp"

namespace linden::kernels {

/// Takes the sum of a piece. Its target is its row if it is the whole row, and else ~k, for
/// `partials[k]`.
template <class T>
struct PieceSink {
  Operands<T> v;
  T* partials;
  LINDEN_HOST_DEVICE void take(LocalIndex target, T sum) const {
    if (target >= 0) {
      v.store(target, sum);
    } else {
      partials[~target] = sum;
    }
  }
};

/// The most terms that one thread sums. It is odd, so that full pieces start in different banks of
/// shared memory.
inline constexpr int longest_piece = 63;

struct Join {
  LocalIndex first, count, target;
};

template <class T>
struct JoinPieces {
  const Join* joins;
  PieceSink<T> sink;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const {
    const Join join = joins[i];
    T sum(0);
    for (int k = 0; k < join.count; ++k) sum += sink.partials[join.first + k];
    sink.take(join.target, sum);
  }
};

/// Where a block's share of the matrix begins; it ends where the next begins.
struct Chunk {
  static constexpr int most_entries = 1024;
  Offset entry;
  LocalIndex piece;
};

/// CSR for skewed rows, after CSR-Stream (Greathouse and Daga 2014): a block streams a chunk's terms
/// into shared memory, and then a thread sums each piece. An item is a chunk.
template <class T>
struct BalancedProduct {
  struct Shared {
    T terms[Chunk::most_entries];
  };
  using Result = void;
  const Chunk* chunks;
  const std::uint16_t* starts;  ///< The low bits of each piece's first position.
  const LocalIndex *targets, *indices;
  const T* values;
  PieceSink<T> sink;

  Offset threads(LocalIndex size) const { return Offset{size} * largest_block; }

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& shared, LocalIndex size) const {
    for (int c = thread.block(); c < size; c += thread.blocks()) {
      const Chunk chunk = chunks[c], next = chunks[c + 1];
      if (const int count = int(next.entry - chunk.entry); count > 0) {
        LINDEN_UNROLL
        for (int pass = 0; pass < Chunk::most_entries / Thread::block_size; ++pass) {
          const int k = pass * Thread::block_size + thread.index();
          const Offset position = chunk.entry + (k < count ? k : count - 1);
          shared.terms[k] = values[position] * sink.v.x[indices[position]];
        }
      }
      thread.barrier();
      for (LocalIndex piece = chunk.piece + thread.index(); piece < next.piece; piece += Thread::block_size) {
        const int begin = std::uint16_t(starts[piece] - chunk.entry),
                  end = std::uint16_t(starts[piece + 1] - chunk.entry);
        T sum(0);
        for (int k = begin; k < end; ++k) sum += shared.terms[k];
        sink.take(targets[piece], sum);
      }
      thread.barrier();
    }
  }
};

inline constexpr int coo_tile = 256;

/// COO by segmented reduction (Bell and Garland 2009). An item is a tile of entries, which one lane
/// group sums; no piece crosses a tile's end. Every row has an entry, if only padding, and one more
/// target, unlike any other, follows the last tile.
template <class T>
struct SegmentedProduct {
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

template <class T>
using CutRowKernels = List<JoinPieces<T>, BalancedProduct<T>, SegmentedProduct<T>>;

}  // namespace linden::kernels
