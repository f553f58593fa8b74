#pragma once

// The CPU's dense kernels, whose code is in dense/simd.hpp. Matrices are stored by rows. A launch is one
// item, which the calling thread runs.

#include <cstddef>

#include "exec/arithmetic.hpp"
#include "exec/backend.hpp"

namespace linden::kernels {

/// The arguments of C -= A B, for an m × k matrix A and a k × n matrix B.
template <class T>
struct GemmArgs {
  Offset m, n, k;
  const T* a;
  Offset a_stride;
  const T* b;
  Offset b_stride;
  T* c;
  Offset c_stride;
};

/// Aligned memory that stays in the core's L2 cache.
struct DenseScratch {
  static constexpr std::size_t least_bytes = std::size_t{128} << 10;
  void* data;
  std::size_t bytes;
};

/// C -= A B. An entry of C gets the same bits however the rows are cut into calls.
template <class T>
struct Gemm {
  GemmArgs<T> args;
  DenseScratch scratch;

  template <class Level>
  void run(const Launch& launch) const;
};

/// B = L⁻¹ B, where L is the unit lower triangle of a square matrix. T is real.
template <class T>
struct Trsm {
  static constexpr Offset largest_order = 256;
  Offset order, columns;
  const T* l;
  Offset l_stride;
  T* b;
  Offset b_stride;
  DenseScratch scratch;

  template <class Level>
  void run(const Launch& launch) const;
};

/// One step of Crout's elimination on a few long columns, which are stored by columns: divides the
/// column before `column` by its pivot, takes the earlier columns times `u` from `column`, and
/// finds the pivot, which is the first of its largest entries.
template <class T>
struct EliminateColumn {
  T* columns;
  Offset stride, rows, column;
  const T* u;
  const T* earlier_pivot;  ///< Null to divide nothing.
  Offset* pivot_row;       ///< Null to stop after the division.

  template <class Level>
  void run(const Launch& launch) const;
};

/// y = A x.
template <class T>
struct Gemv {
  Offset rows, columns;
  const T* a;
  Offset stride;
  const T* x;
  T* y;

  template <class Level>
  void run(const Launch& launch) const;
};

/// Independent multiply-adds on registers: the most that a core can do. T is real.
template <class T>
struct PeakLoop {
  Offset turns;
  T* sink;  ///< Keeps the work from being optimised away.
  double* flops;

  template <class Level>
  void run(const Launch& launch) const;
};

template <class T>
using DenseKernels = List<Gemm<T>, Gemv<T>, EliminateColumn<T>>;

}  // namespace linden::kernels
