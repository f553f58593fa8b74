#pragma once

// The CPU's kernels for frontal matrices, whose code is in simd/. A launch is one item, which the calling
// thread runs. Every factorization has the form L D U with unit triangles. Its side 0 is L and its side 1 is
// Uᵀ, so that both are lower triangles; a symmetric matrix has only side 0.

#include "exec/arithmetic.hpp"
#include "exec/backend.hpp"

namespace linden::kernels {

/// Kernels read, but never use, up to this many scalars past the end of any array of scalars.
inline constexpr Offset front_padding = 32;

/// A smaller pivot counts as zero, since its inverse could overflow.
template <class R>
inline constexpr R negligible_pivot = sizeof(R) == sizeof(float) ? 1e-30 : 1e-290;

/// The leading columns of a lower triangle, packed one after another.
template <class T>
struct Trapezoid {
  T* data;
  Offset order;

  /// Indexed by row, from j on.
  LINDEN_HOST_INLINE T* column(Offset j) const { return data + j * order - j * (j + 1) / 2; }
};

LINDEN_HOST_INLINE Offset trapezoid_size(Offset order, Offset columns) {
  return columns * order - columns * (columns - 1) / 2;
}

enum class Symmetry { none, symmetric, hermitian };

/// A frontal matrix. Its first `summed` rows and columns are fully summed, so they may be pivots.
template <class T>
struct Front {
  Offset order, summed;
  Offset eliminated;           ///< These columns of `panel` hold the factors, with D on side 0's diagonal.
  T* panel[2];                 ///< The fully summed columns of each side, as a Trapezoid.
  LocalIndex* labels[2];       ///< The names of the fully summed rows and columns, which pivoting permutes.
  const LocalIndex* boundary;  ///< Where a solve keeps the other rows.
};

/// How far the search for pivots in a front has come.
struct PivotSearch {
  Offset untried_end;     ///< Columns from here on have failed in this pass.
  Offset pass_start = 0;  ///< The pivots taken before this pass.
  bool done = false;
};

/// Eliminates the next panel of a front with threshold pivoting, and updates the rest. It is launched until
/// the search is done; the columns that are left must be delayed. Idle threads of the team share a large
/// update.
template <class T>
struct EliminatePanel {
  static constexpr Offset most_pivots = 128;

  Front<T>* front;
  PivotSearch* search;
  T* block[2];  ///< The contribution block's triangles. The first launch sets them, without reading.
  Symmetry symmetry;
  Real<T> threshold;    ///< No entry of L exceeds its inverse, unless the next one allows it.
  Real<T> safe_update;  ///< A 1×1 pivot also passes if it changes no entry by more than this.
  T* subdiagonal;       ///< Of D, by label: not zero exactly for the first row of a 2×2 pivot.
  T* work;

  /// An odd number of cache lines, so that columns do not compete for cache sets.
  LINDEN_HOST_INLINE static Offset work_stride(Offset order) { return ((order + 64) | 15) + 9; }
  LINDEN_HOST_INLINE static Offset work_part(Offset order, Offset summed) {
    return work_stride(order) * ((summed < most_pivots ? summed : most_pivots) + 2);
  }
  LINDEN_HOST_INLINE static Offset work_size(Offset order, Offset summed) {
    return 4 * work_part(order, summed);
  }

  template <class Level>
  void run(const Launch& launch) const;
};

/// The arguments of a substitution through consecutive fronts. Vectors hold `width` right-hand sides,
/// interleaved.
template <class T>
struct SubstitutionArgs {
  const Front<T>* fronts;
  Offset count, width;
  int forward_side, backward_side;
  T* y;     ///< By the labels of the forward side.
  T* x;     ///< By the labels of the backward side. It may be y if the sides are the same.
  T* work;  ///< For `width` times the largest order.
};

/// y = D⁻¹ L⁻¹ y, where a zero pivot gives zero. For a Hermitian matrix the result is conjugated.
template <class T>
struct ForwardSubstitution {
  SubstitutionArgs<T> args;
  Symmetry symmetry;
  const T* subdiagonal;

  template <class Level>
  void run(const Launch& launch) const;
};

/// x = U⁻¹ y.
template <class T>
struct BackSubstitution {
  SubstitutionArgs<T> args;

  template <class Level>
  void run(const Launch& launch) const;
};

template <class T>
using FrontKernels = List<EliminatePanel<T>, ForwardSubstitution<T>, BackSubstitution<T>>;

}  // namespace linden::kernels
