#pragma once

// The processor's storage formats, as its hand-tuned products see them. A matrix is cut into
// parts, one for each thread, and a launch's size is the number of parts. Given a `result`, a
// product also leaves x'y there.

#include "kernels/product.hpp"

namespace linden::kernels {

/// Rows that the SIMD formats handle at once, whatever the width of the processor's registers.
inline constexpr int slice_rows = 16;

/// A part starts at an entry, which may lie within a long row.
struct CsrCut {
  LocalIndex row;
  Offset entry;
};

template <class T>
struct CsrProduct {
  CsrView<T> A;
  const CsrCut* cuts;
  Operands<T> v;
};

/// Sixteen rows stored step by step: the k-th entries of all of them lie side by side.
struct Slice {
  enum Columns : std::uint32_t {
    implied,  ///< Lane l of step k reads column base + words[k] + l: no gather, and no index per entry.
    narrow,   ///< base + a 16-bit number for each entry.
    wide,     ///< A 32-bit number for each entry.
  };
  std::uint32_t values;   ///< In steps. Slices with the same values may share them.
  std::uint32_t indices;  ///< In steps; for `implied`, in words.
  LocalIndex base;
  std::uint32_t steps : 30;
  std::uint32_t columns : 2;
};

/// Rows are sorted by length only within a window, so results are stored almost in order.
inline constexpr int window_rows = 256;

template <class T>
struct SlicedPart {
  LocalIndex begin, end;
  const Slice* slices;
  const std::uint8_t* sorted;  ///< For each window.
  const std::uint8_t* lanes;   ///< For each row of a sorted window, its lane within the window.
  const std::uint16_t* narrow;
  const LocalIndex *wide, *words;
  const T* values;
};

template <class T>
struct SlicedProduct {
  const SlicedPart<T>* parts;
  Operands<T> v;
};

/// Entry (i, i + offset) is `values[i]`. In a symmetric matrix, two diagonals share their values.
template <class T>
struct Diagonal {
  LocalIndex offset;
  const T* values;
};

template <class T>
struct DiagonalProduct {
  const Diagonal<T>* diagonals;  ///< By increasing offset.
  int count;
  LocalIndex rows, columns;
  Operands<T> v;
};

/// Dense blocks, each stored by columns, with padding after the last for a load that overruns.
template <class T>
struct BlockedPart {
  LocalIndex begin, end;  ///< In block rows.
  /// Two for each block row. Its first blocks also stand for their transposes; the rest do not.
  const Offset* offsets;
  const LocalIndex* indices;  ///< The first column of each block.
  const T* values;
  T* sums;  ///< Room for the part's rows if any block is mirrored, else null.
};

template <class T>
struct BlockedProduct {
  const BlockedPart<T>* parts;
  int height, width;
  Operands<T> v;
};

/// The blocks that have a kernel. The oblong ones are multigrid's transfers for elasticity.
inline constexpr int block_shapes[][2] = {{2, 2}, {3, 3}, {4, 4}, {6, 6}, {2, 3}, {3, 2}, {3, 6}, {6, 3}};

/// Coordinates in tiles small enough that their shares of x and y stay in a core's own cache.
inline constexpr LocalIndex tile_height = 65536, tile_width = 16384;

struct TileEntry {
  std::uint16_t row, column;
};

template <class T>
struct CooPart {
  LocalIndex begin, end;
  const Offset* offsets;  ///< For each band of `tile_height` rows, for each tile across it.
  const TileEntry* entries;
  const T* values;
  T* sums;  ///< Room for one band.
};

template <class T>
struct CooProduct {
  const CooPart<T>* parts;
  LocalIndex tiles_across, columns;
  Operands<T> v;
};

}  // namespace linden::kernels
