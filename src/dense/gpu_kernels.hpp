#pragma once

// Dense LU's kernels on a device. Matrices are stored by rows.

#include "dense/kernels.hpp"
#include "exec/gpu/lanes.hpp"

namespace linden::kernels {

/// C -= A B, where the vendor's BLAS is not to be had. A block takes square tiles of C, and each of
/// its threads a few rows and columns, spaced so that neighbouring threads touch neighbouring columns.
template <class T>
struct TiledGemm {
  static constexpr int across = 16, columns_each = 4, tile = across * columns_each, depth = across;
  struct Shared {
    T a[tile][depth + 1], b[depth][tile];
  };
  using Result = void;
  GemmArgs<T> args;

  LINDEN_HOST_DEVICE Offset tiles_across() const { return (args.n + tile - 1) / tile; }
  LINDEN_HOST_DEVICE Offset tiles() const { return (args.m + tile - 1) / tile * tiles_across(); }
  Offset threads(LocalIndex /*size*/) const { return tiles() * largest_block; }

  template <class Thread>
  LINDEN_DEVICE void run(const Thread& thread, Shared& shared, LocalIndex /*size*/) const {
    constexpr int down = Thread::block_size / across, entries = tile / down * columns_each;
    const int x = thread.index() % across, y = thread.index() / across;
    for (Offset number = thread.block(); number < tiles(); number += thread.blocks()) {
      const Offset row = number / tiles_across() * tile, column = number % tiles_across() * tile;
      T sums[entries] = {};
      for (Offset p0 = 0; p0 < args.k; p0 += depth) {
        for (int i = y; i < tile; i += down)
          shared.a[i][x] =
              row + i < args.m && p0 + x < args.k ? args.a[(row + i) * args.a_stride + p0 + x] : T(0);
        for (int at = thread.index(); at < depth * tile; at += Thread::block_size) {
          const Offset p = p0 + at / tile, j = column + at % tile;
          shared.b[at / tile][at % tile] = p < args.k && j < args.n ? args.b[p * args.b_stride + j] : T(0);
        }
        thread.barrier();
        for (int p = 0; p < depth; ++p) {
          LINDEN_UNROLL
          for (int e = 0; e < entries; ++e)
            sums[e] += shared.a[y + e / columns_each * down][p] * shared.b[p][x + e % columns_each * across];
        }
        thread.barrier();
      }
      LINDEN_UNROLL
      for (int e = 0; e < entries; ++e) {
        const Offset i = row + y + e / columns_each * down, j = column + x + e % columns_each * across;
        if (i < args.m && j < args.n) args.c[i * args.c_stride + j] -= sums[e];
      }
    }
  }
};

/// Copies some rows of a matrix to consecutive ones, or back. An item is a word, whatever the scalar.
struct MoveRows {
  using Word = unsigned;
  Word *matrix, *packed;
  const Offset* rows;
  Offset stride;  ///< In words, of both.
  Offset to_matrix;

  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const {
    Word& word = matrix[rows[i / stride] * stride + i % stride];
    if (to_matrix) {
      word = packed[i];
    } else {
      packed[i] = word;
    }
  }
};

}  // namespace linden::kernels
