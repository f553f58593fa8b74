#pragma once

// SpGEMM by row merging (Gremse et al. 2015). It needs no hash table and no atomics, and leaves rows sorted.

#include "sparse/device/csr_kernels.hpp"
#include "sparse/spmv/gpu/row_lanes.hpp"

namespace linden::kernels {

/// A lane keeps its place in so many rows of B in registers.
inline constexpr int cursors_for_a_lane = 8;
inline constexpr Offset most_merged_rows = Offset{cursors_for_a_lane} * smallest_group;

/// A row of A B, by merging the rows of B that it names. It may name at most `most_merged_rows`.
template <class T>
struct MergeRows : ByLanes {
  using Result = void;
  static constexpr LocalIndex exhausted = __INT_MAX__;
  CsrView<T> A, B;
  CsrSink<T> sink;

  struct Cursor {
    Offset at;
    LocalIndex left, column;  ///< The entries after `at`, and the column there.
    T factor;
  };

  LINDEN_DEVICE Cursor open(Offset k) const {
    const Offset begin = B.offsets[A.indices[k]], end = B.offsets[A.indices[k] + 1];
    return {begin, static_cast<LocalIndex>(end - begin - 1), begin < end ? B.indices[begin] : exhausted,
            sink.indices ? A.values[k] : T(0)};
  }

  /// Moves the cursors past `column`, and returns the sum of their terms. No load is used before all are
  /// issued.
  LINDEN_DEVICE T advance(Cursor (&cursors)[cursors_for_a_lane], LocalIndex column) const {
    bool hits[cursors_for_a_lane];
    T entries[cursors_for_a_lane];
    LINDEN_UNROLL
    for (int c = 0; c < cursors_for_a_lane; ++c) {
      Cursor& cursor = cursors[c];
      const bool hit = hits[c] = cursor.column == column;
      entries[c] = hit && sink.indices ? B.values[cursor.at] : T(0);
      cursor.at += hit ? 1 : 0;
      cursor.left -= hit ? 1 : 0;
      if (hit) cursor.column = exhausted;
      if (hit && cursor.left >= 0) cursor.column = B.indices[cursor.at];
    }
    T sum = 0;
    LINDEN_UNROLL
    for (int c = 0; c < cursors_for_a_lane; ++c) sum += hits[c] ? cursors[c].factor * entries[c] : T(0);
    return sum;
  }

  template <class Thread>
  LINDEN_DEVICE void merge(const Thread& thread, RowLane lane, bool has_row) const {
    const Offset first = has_row ? A.offsets[lane.row] + lane.part : 0,
                 end = has_row ? A.offsets[lane.row + 1] : 0;
    Cursor cursors[cursors_for_a_lane];
    LINDEN_UNROLL
    for (int c = 0; c < cursors_for_a_lane; ++c) {
      const Offset k = first + Offset{c} * lane.parts;
      cursors[c] = k < end ? open(k) : Cursor{0, 0, exhausted, T(0)};
    }
    const auto next_column = [&] {
      LocalIndex least = exhausted;
      LINDEN_UNROLL
      for (const Cursor& cursor : cursors) least = cursor.column < least ? cursor.column : least;
      return least_of_lanes(thread, least, lane.parts);
    };

    const bool writes = has_row && lane.part == 0;
    Offset to = writes ? sink.begin(lane.row) : 0;
    Reduced<T, 1, Add> sum{};
    // Rows that have ended stay in the loop if their group shuffles.
    for (LocalIndex column = next_column();
         lane.parts == 1 ? column != exhausted : thread.ballot(column != exhausted) != 0;) {
      if (column != exhausted) sum.values[0] += advance(cursors, column);
      const LocalIndex next = next_column();
      const T total = sink.indices ? combine_lanes(thread, sum, lane.parts).values[0] : T(0);
      if (next == column) continue;  // A row of B has this column again.
      if (writes) sink.put(to, column, total);
      sum = {};
      column = next;
    }
    if (writes) sink.end(lane.row, to);
  }

  /// A group that meets a row too long for its lanes takes its rows in several passes, with more lanes on
  /// each.
  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& /*shared*/, LocalIndex rows) const {
    for_each_lane(thread, rows, [&](RowLane own) {
      const Offset length = own.row < rows ? A.offsets[own.row + 1] - A.offsets[own.row] : 0;
      int wide = shift;
      while (thread.ballot(length > Offset{cursors_for_a_lane} << wide) != 0) ++wide;
      const Offset first = thread.shuffle(own.row, 0), end = first + (thread.group_size() >> shift);
      const int lane = lane_of(thread), parts = 1 << wide;
      for (Offset row = first + (lane >> wide); row < end; row += thread.group_size() >> wide)
        merge(thread, {static_cast<LocalIndex>(row), lane & (parts - 1), parts}, row < rows);
    });
  }
};

/// The matrix that adds up the pieces, of at most `length` entries, that each row is cut into.
template <class T>
struct PieceSums {
  const Offset* offsets;
  Offset length;
  CsrSink<T> sink;
  LINDEN_HOST_DEVICE void operator()(LocalIndex row) const {
    Offset to = sink.begin(row);
    for (Offset k = offsets[row]; k < offsets[row + 1]; k += length)
      sink.put(to, static_cast<LocalIndex>(to), T(1));
    sink.end(row, to);
  }
};

/// The offsets of those pieces. The items are the rows and one more.
struct CutRows {
  const Offset *offsets, *first_pieces;
  Offset length;
  LocalIndex rows;
  Offset* starts;
  LINDEN_HOST_DEVICE void operator()(LocalIndex row) const {
    const Offset first = first_pieces[row], pieces = row < rows ? first_pieces[row + 1] - first : 1;
    for (Offset piece = 0; piece < pieces; ++piece) starts[first + piece] = offsets[row] + piece * length;
  }
};

using SpgemmKernels = List<MergeRows<double>, MergeRows<float>, PieceSums<double>, PieceSums<float>, CutRows>;

}  // namespace linden::kernels
