#pragma once

// SELL-C-sigma (Kreutzer et al. 2014) on the CPU, with C = `slice_rows` and sigma = `window_rows`.

#include <cstdint>

#include "sparse/spmv/cpu/kernels.hpp"

namespace linden::kernels {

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
struct SellPart {
  LocalIndex begin, end;
  const Slice* slices;
  const std::uint8_t* sorted;  ///< For each window.
  const std::uint8_t* lanes;   ///< For each row of a sorted window, its lane within the window.
  const std::uint16_t* narrow;
  const LocalIndex *wide, *words;
  const T* values;
};

template <class T>
struct SellSpmv {
  const SellPart<T>* parts;
  Operands<T> v;

  template <class Level>
  void run(const Launch& launch) const;
};

}  // namespace linden::kernels
