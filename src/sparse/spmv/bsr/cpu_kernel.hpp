#pragma once

// BSR on the CPU: one column index for each dense block.

#include "sparse/spmv/cpu/kernels.hpp"

namespace linden::kernels {

/// Dense blocks, each stored by columns, with padding after the last for a load that overruns.
template <class T>
struct BsrPart {
  LocalIndex begin, end;  ///< In block rows.
  /// Two for each block row. Its first blocks also stand for their transposes; the rest do not.
  const Offset* offsets;
  const LocalIndex* indices;  ///< The first column of each block.
  const T* values;
  T* sums;  ///< Room for the part's rows if any block is mirrored, else null.
};

template <class T>
struct BsrSpmv {
  const BsrPart<T>* parts;
  int height, width;
  Operands<T> v;

  template <class Level>
  void run(const Launch& launch) const;
};

/// The blocks that have a kernel. The oblong ones are multigrid's transfers for elasticity.
inline constexpr int block_shapes[][2] = {{2, 2}, {3, 3}, {4, 4}, {5, 5}, {6, 6},
                                          {2, 3}, {3, 2}, {3, 6}, {6, 3}};

}  // namespace linden::kernels
