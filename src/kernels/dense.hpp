#pragma once

// The dense kernels of a processor. Matrices are stored by rows. Each kernel is one item, run by the
// calling thread, and exec/cpu/simd/dense.cpp has their code.

#include <cstddef>

#include "kernels/arithmetic.hpp"

namespace linden::kernels {

/// C -= A B, for an m × k matrix A and a k × n matrix B.
template <class T>
struct DenseProduct {
  Offset m, n, k;
  const T* a;
  Offset a_stride;
  const T* b;
  Offset b_stride;
  T* c;
  Offset c_stride;
};

/// Aligned memory that stays in the core's second cache.
struct DenseScratch {
  static constexpr std::size_t least_bytes = std::size_t{128} << 10;
  void* data;
  std::size_t bytes;
};

/// An entry of C gets the same bits however the rows are cut into calls.
template <class T>
struct SubtractProduct {
  DenseProduct<T> product;
  DenseScratch scratch;
};

/// B = L⁻¹ B, where L is the unit lower triangle of a square matrix. T is real.
template <class T>
struct SolveUnitLower {
  static constexpr Offset largest_order = 256;
  Offset order, columns;
  const T* l;
  Offset l_stride;
  T* b;
  Offset b_stride;
  DenseScratch scratch;
};

/// One step of Crout's elimination on a few long columns, which are stored by columns: divides the
/// column before `column` by its pivot, takes the earlier columns times `u` from `column`, and
/// finds the first of its largest entries.
template <class T>
struct EliminateColumn {
  T* columns;
  Offset stride, rows, column;
  const T* u;
  const T* earlier_pivot;  ///< Null to divide nothing.
  Offset* largest;         ///< Null to stop after the division.
};

/// y[i] = (row i of A) · x.
template <class T>
struct MultiplyRows {
  Offset rows, columns;
  const T* a;
  Offset stride;
  const T* x;
  T* y;
};

/// Independent multiply-adds on registers: the most that a core can do. T is real.
template <class T>
struct PeakLoop {
  Offset turns;
  T* sink;  ///< Keeps the work from being optimised away.
  double* flops;
};

}  // namespace linden::kernels
