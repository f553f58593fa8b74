#pragma once

#include <cstdint>

#include "sparse/spmv/gpu/pieces.hpp"
#include "sparse/spmv/gpu/row_sums.hpp"

namespace linden::kernels {

/// CSR-vector (Bell and Garland 2009), with 2^`shift` neighbouring lanes on each row.
template <class T, class Form>
struct CsrVectorSpmv {
  using Shared = NothingShared;
  using Result = SpmvResult<T, Form>;
  CsrView<T> A;
  Operands<T> v;
  int shift;

  Offset threads(LocalIndex rows) const { return Offset{rows} << shift; }

  template <class Thread>
  LINDEN_DEVICE Result run(const Thread& thread, Shared& /*shared*/, LocalIndex rows) const {
    constexpr bool with_dot = std::is_same_v<Form, OneColumnAndDot>;
    const int width = 1 << shift, part = thread.index() & (width - 1);
    const unsigned block_rows = Thread::block_size >> shift, end = rows;
    [[maybe_unused]] Sums<T> dot{};
    // Lanes past the last row stay in the loop, since all must shuffle.
    for (unsigned first = thread.block() * block_rows; first < end; first += thread.blocks() * block_rows) {
      const unsigned row = first + (thread.index() >> shift);
      RowSums<T, Form> sums{};
      if (row < end) {
        const Offset begin = A.offsets[row] + part;
        const int count = int((A.offsets[row + 1] - begin + width - 1) >> shift);
        sums = sum_entries<Form>(count, v, [&](int k) {
          return Entry<T>{A.values[begin + (k << shift)], A.indices[begin + (k << shift)]};
        });
      }
      sums = combine_lanes(thread, sums, width);
      if (row >= end || part != 0) continue;
      if constexpr (with_dot) {
        dot.values[0] += store_row<Form>(v, LocalIndex(row), sums).values[0];
      } else {
        store_row<Form>(v, LocalIndex(row), sums);
      }
    }
    if constexpr (with_dot) return dot;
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
struct CsrStreamSpmv {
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

template <class T>
using GpuCsrKernels = List<CsrVectorSpmv<T, OneColumn>, CsrVectorSpmv<T, OneColumnAndDot>,
                           CsrVectorSpmv<T, FourColumns>, CsrStreamSpmv<T>>;

}  // namespace linden::kernels
