#pragma once

// Tiled COO on the CPU, for matrices with no locality.

#include <cstdint>

#include "sparse/spmv/cpu/kernels.hpp"

namespace linden::kernels {

/// Coordinates in tiles small enough that their shares of x and y stay in L2.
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
struct CooSpmv {
  const CooPart<T>* parts;
  LocalIndex tiles_across, columns;
  Operands<T> v;

  template <class Level>
  void run(const Launch& launch) const;
};

}  // namespace linden::kernels
