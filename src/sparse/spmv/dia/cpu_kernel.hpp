#pragma once

// DIA on the CPU: whole diagonals, with no column indices.

#include "sparse/spmv/cpu/kernels.hpp"

namespace linden::kernels {

/// Entry (i, i + offset) is `values[i]`. In a symmetric matrix, two diagonals share their values.
template <class T>
struct Diagonal {
  LocalIndex offset;
  const T* values;
};

template <class T>
struct DiaSpmv {
  const Diagonal<T>* diagonals;  ///< By increasing offset.
  int count;
  LocalIndex rows, columns;
  Operands<T> v;

  template <class Level>
  void run(const Launch& launch) const;
};

}  // namespace linden::kernels
