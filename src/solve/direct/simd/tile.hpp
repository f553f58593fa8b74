#pragma once

// The register tile behind all arithmetic on fronts: C = C₀ - A Bᵀ. Unlike the GEMM of dense/, it works on
// packed triangles, skips what lies above the diagonal, and needs no packing for small operands.

#include "exec/cpu/pack.hpp"
#include "solve/direct/kernels.hpp"

namespace linden::kernels {
namespace {
namespace frontal {

template <class T>
using Register = typename Pack<Real<T>, register_bytes / sizeof(Real<T>)>::Register;
template <class T>
constexpr int reals = is_complex<T> ? 2 : 1;
template <class T>
constexpr int per_register = register_bytes / sizeof(T);

#if defined(LINDEN_SIMD_avx512) || defined(LINDEN_SIMD_neon)
constexpr int tile_registers = 4;  // 24 of 32 registers hold sums.
#else
constexpr int tile_registers = 2;  // 12 of 16 registers hold sums.
#endif
template <class T>
constexpr int tile_rows = tile_registers * per_register<T>;
template <class T>
constexpr int tile_columns = 6 / reals<T>;

LINDEN_HOST_INLINE Offset least(Offset a, Offset b) { return a < b ? a : b; }
LINDEN_HOST_INLINE Offset most(Offset a, Offset b) { return a > b ? a : b; }

template <class T>
LINDEN_HOST_INLINE Register<T> load(const T* from) {
  Register<T> loaded;
  __builtin_memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

template <class T>
LINDEN_HOST_INLINE void store(T* to, Register<T> value) {
  __builtin_memcpy(static_cast<void*>(to), &value, sizeof value);
}

/// Multiplies each complex number in a register by i.
template <class T>
LINDEN_HOST_INLINE Register<T> times_i(Register<T> z) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return Register<T>{z[Lane ^ 1]...} * Register<T>{Real<T>(Lane % 2 == 0 ? -1 : 1)...};
  }(std::make_integer_sequence<int, 2 * per_register<T>>{});
}

/// A or B, whose columns are contiguous. The distance to the next column is `step`, and falls by `shrink`.
template <class T>
struct Operand {
  const T* at;
  Offset step;
  Offset shrink = 0;
  Offset spread = 1;  ///< The distance between rows that start tiles, per row; more than one if it is packed.

  LINDEN_HOST_INLINE static Operand of(Trapezoid<T> matrix, Offset row, Offset column) {
    return {matrix.column(column) + row, matrix.order - column - 1, 1};
  }
  LINDEN_HOST_INLINE Operand below(Offset rows) const { return {at + rows * spread, step, shrink, spread}; }
  LINDEN_HOST_INLINE Real<T> real(int k) const { return reinterpret_cast<const Real<T>*>(at)[k]; }
  LINDEN_HOST_INLINE void advance() {
    at += step;
    step -= shrink;
  }
};

/// A B whose rows are contiguous.
template <class T>
struct TransposedOperand {
  const T* rows[tile_columns<T>];
  Offset column = 0;

  LINDEN_HOST_INLINE Real<T> real(int k) const {
    return reinterpret_cast<const Real<T>*>(rows[k / reals<T>] + column)[k % reals<T>];
  }
  LINDEN_HOST_INLINE void advance() { ++column; }
};

/// Up to `Columns` columns of C, indexed by row. Column c is written from row `diagonal + c` on.
template <class T, int Columns>
struct Strip {
  T* out[Columns];
  const T* in[Columns];  ///< C₀, or null for zero.
  Offset count = Columns;
  Offset diagonal = -Columns;
};

/// out = in - product on a few rows, at the edge of a tile.
template <class T>
LINDEN_HOST_INLINE void subtract_rows(T* out, const T* in, const T* product, Offset begin, Offset end) {
#pragma GCC unroll 1
  for (; begin + per_register<T> <= end; begin += per_register<T>)
    store(out + begin, in ? load(in + begin) - load(product + begin) : -load(product + begin));
#pragma GCC unroll 1
  for (; begin < end; ++begin) out[begin] = in ? in[begin] - product[begin] : -product[begin];
}

template <class T, int Registers, int Columns, class B>
LINDEN_HOST_INLINE void subtract_tile(const Strip<T, Columns>& c, Offset row, Offset end, Offset depth,
                                      Operand<T> a, B b) {
  constexpr int lanes = per_register<T>;
  Register<T> sums[Columns * reals<T>][Registers] = {};
#pragma GCC unroll 2
  for (Offset p = 0; p < depth; ++p) {
    Register<T> column[Registers];
#pragma GCC unroll 4
    for (int r = 0; r < Registers; ++r) column[r] = load(a.at + r * lanes);
#pragma GCC unroll 6
    for (int k = 0; k < Columns * reals<T>; ++k) {
      const Real<T> factor = b.real(k);
#pragma GCC unroll 4
      for (int r = 0; r < Registers; ++r) sums[k][r] += factor * column[r];
    }
    a.advance();
    b.advance();
  }
  const bool whole = c.count == Columns && row >= c.diagonal + Columns - 1 && row + Registers * lanes <= end;
  T spilled[Columns][Registers * lanes];
#pragma GCC unroll 6
  for (int j = 0; j < Columns; ++j) {
#pragma GCC unroll 4
    for (int r = 0; r < Registers; ++r) {
      Register<T> product = sums[j * reals<T>][r];
      if constexpr (is_complex<T>) product += times_i<T>(sums[2 * j + 1][r]);
      const Offset i = row + r * lanes;
      if (whole) {
        store(c.out[j] + i, c.in[j] ? load(c.in[j] + i) - product : -product);
      } else {
        store(spilled[j] + r * lanes, product);
      }
    }
  }
  if (whole) return;
#pragma GCC unroll 1
  for (Offset j = 0; j < c.count; ++j)
    subtract_rows(c.out[j] + row, c.in[j] ? c.in[j] + row : nullptr, spilled[j],
                  most(0, c.diagonal + j - row), least(end - row, Registers * lanes));
}

/// Rows [row, end) of C = C₀ - A Bᵀ, where A starts at `row` and has `depth` columns.
template <class T, int Columns, class B, int Registers = (Columns == 1 ? 4 : tile_registers)>
__attribute__((noinline)) void subtract_product(const Strip<T, Columns>& c, Offset row, Offset end,
                                                Offset depth, const Operand<T>& a, const B& b) {
  constexpr Offset rows = Registers * per_register<T>;
  Offset i = row;
  for (; end - i > rows - per_register<T>; i += rows) {
    if (a.spread > 1) {  // Only a large product is packed, and only its C is far away.
      for (int j = 0; j < Columns; ++j) __builtin_prefetch(c.out[j] + i + 2 * rows, 1);
    }
    subtract_tile<T, Registers>(c, i, end, depth, a.below(i - row), b);
  }
  if constexpr (Registers > 1) {
    if (i >= end) return;
    Operand<T> rest = a.below(i - row);
    rest.spread = 1;
    subtract_product<T, Columns, B, Registers / 2>(c, i, end, depth, rest, b);
  }
}

/// The larger of the parts' sizes, which is within √2 of the modulus.
template <class T>
LINDEN_HOST_INLINE Real<T> max_abs(T value) {
  if constexpr (is_complex<T>) {
    const Real<T> re = max_abs(value.re), im = max_abs(value.im);
    return re > im || __builtin_isnan(re) ? re : im;
  } else {
    return static_cast<T>(__builtin_fabs(value));
  }
}

/// Entry (j, i) of a symmetric or Hermitian matrix, from entry (i, j).
template <class T>
LINDEN_HOST_INLINE T mirror(T value, Symmetry symmetry) {
  return symmetry == Symmetry::hermitian ? conj(value) : value;
}

/// The inverse of the 2×2 pivot [a, mirror(b); b, c]. It is scaled by b, so that no square underflows.
template <class T>
struct PairInverse {
  T first, below, above, second;
  bool cancels;  ///< Whether the determinant is much smaller than its terms.

  LINDEN_HOST_INLINE PairInverse(T a, T b, T c, Symmetry symmetry) {
    const Real<T> scale = 1 / max_abs(b);
    const T diagonal = (scale * a) * (scale * c), cross = (scale * b) * mirror(scale * b, symmetry);
    const T factor = T(scale) / (diagonal - cross);
    first = factor * (scale * c);
    below = -factor * (scale * b);
    above = -factor * mirror(scale * b, symmetry);
    second = factor * (scale * a);
    cancels = 4 * max_abs(diagonal - cross) < max_abs(diagonal) + max_abs(cross);
  }
};

}  // namespace frontal
}  // namespace
}  // namespace linden::kernels
