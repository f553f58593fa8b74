#pragma once

// The code of dense/kernels.hpp, for one SIMD level. GEMM is Goto's (Goto and van de Geijn 2008), transposed:
// a packed block of B stays in L2, six rows of A in L1, and a tile of C in registers. A is not packed, since
// LU stores its panels so that six rows already lie together.

#include "dense/kernels.hpp"
#include "exec/cpu/pack.hpp"

namespace linden::kernels {
namespace {

constexpr int tile_rows = 6;
#if defined(LINDEN_SIMD_avx512) || defined(LINDEN_SIMD_neon)
constexpr int tile_registers = 4;  // 24 of 32 registers hold sums.
#else
constexpr int tile_registers = 2;  // 12 of 16 registers hold sums.
#endif
constexpr Offset most_depth = 512;

template <class R>
constexpr int lanes = register_bytes / sizeof(R);
template <class R>
constexpr int line = 64 / sizeof(R);
template <class R>
constexpr int strip_width = tile_registers * lanes<R>;

LINDEN_HOST_INLINE Offset least(Offset a, Offset b) { return a < b ? a : b; }
LINDEN_HOST_INLINE Offset ceil_div(Offset a, Offset b) { return (a + b - 1) / b; }

/// Calls `body.operator()<Width>()` with the fewest whole registers that hold `columns`.
template <class R, int Width = strip_width<R>, class Body>
LINDEN_HOST_INLINE void with_width(Offset columns, const Body& body) {
  if constexpr (Width > lanes<R>) {
    if (columns <= Width - lanes<R>) return with_width<R, Width - lanes<R>>(columns, body);
  }
  body.template operator()<Width>();
}

template <class R, int Width>
struct Tile {
  using Row = Pack<R, Width>;
  Row sums[tile_rows] = {};
  const R* a[tile_rows];

  /// Missing rows repeat the last one.
  LINDEN_HOST_INLINE Tile(const R* first, Offset stride, Offset rows) {
#pragma GCC unroll 6
    for (int r = 0; r < tile_rows; ++r) a[r] = first + least(r, rows - 1) * stride;
  }

  LINDEN_HOST_INLINE void add(const R* strip, Offset begin, Offset end) {
#pragma GCC unroll 2
    for (Offset p = begin; p < end; ++p) {
      const Row b = Row::load(strip + p * Width);
#pragma GCC unroll 6
      for (int r = 0; r < tile_rows; ++r) sums[r] += a[r][p] * b;
    }
  }
};

/// The cache lines of A's next six rows that one tile prefetches; the tiles of a row share that work.
template <class R>
struct Prefetch {
  const R* a;
  Offset lines;
};

template <class R, int Width>
__attribute__((noinline)) void gemm_tile(Offset rows, Offset columns, Offset depth, const R* a,
                                         Offset a_stride, const R* strip, R* c, Offset c_stride,
                                         Prefetch<R> ahead) {
  using Row = Pack<R, Width>;
  Tile<R, Width> tile(a, a_stride, rows);
  // The prefetches are spread over the tile's loop; all at once, they would stall the core.
  const Offset stretch = ceil_div(depth, tile_rows);
#pragma GCC unroll 1
  for (int r = 0; r < tile_rows; ++r) {
    for (int j = 0; j < Width; j += line<R>) __builtin_prefetch(c + (tile_rows + r) * c_stride + j, 0, 2);
#pragma GCC unroll 1
    for (Offset j = 0; j < ahead.lines; ++j) __builtin_prefetch(ahead.a + r * a_stride + j * line<R>, 0, 2);
    tile.add(strip, r * stretch, least(depth, (r + 1) * stretch));
  }
  if (rows == tile_rows && columns == Width) {
#pragma GCC unroll 6
    for (int r = 0; r < tile_rows; ++r) (Row::load(c + r * c_stride) - tile.sums[r]).store(c + r * c_stride);
    return;
  }
  R spilled[tile_rows][Width];
#pragma GCC unroll 6
  for (int r = 0; r < tile_rows; ++r) tile.sums[r].store(spilled[r]);
  for (Offset r = 0; r < rows; ++r) {
    for (Offset j = 0; j < columns; ++j) c[r * c_stride + j] -= spilled[r][j];
  }
}

/// Row p of B as reals. A complex row (x, y) stands for the two real rows (x, y) and (-y, x), so that
/// the real tile multiplies complex matrices too (Van Zee 2020).
template <class T, int Width, class R = Real<T>>
LINDEN_HOST_INLINE void pack_row(const R* b, Offset stride, Offset p, Offset columns, R* to) {
  const R* from = b + (is_complex<T> ? p / 2 : p) * stride;
  if (is_complex<T> && p % 2 == 1) {
    for (int j = 0; j < Width; ++j) to[j] = j >= columns ? 0 : j % 2 == 0 ? -from[j + 1] : from[j - 1];
  } else if (columns == Width) {
    Pack<R, Width>::load(from).store(to);
  } else {
    for (int j = 0; j < Width; ++j) to[j] = j < columns ? from[j] : 0;
  }
}

/// Solves for up to six of a strip's rows, from `first` on, given the rows before them.
template <class R, int Width>
__attribute__((noinline)) void trsm_tile(Offset first, Offset rows, const R* l, Offset stride, R* strip) {
  using Row = Pack<R, Width>;
  Tile<R, Width> tile(l + first * stride, stride, rows);
  tile.add(strip, 0, first);
#pragma GCC unroll 6
  for (int r = 0; r < tile_rows; ++r) {
    if (r == rows) break;
    const Row x = Row::load(strip + (first + r) * Width) - tile.sums[r];
    x.store(strip + (first + r) * Width);
#pragma GCC unroll 6
    for (int later = r + 1; later < tile_rows; ++later) tile.sums[later] += tile.a[later][first + r] * x;
  }
}

LINDEN_HOST_INLINE float magnitude(float value) { return __builtin_fabsf(value); }
LINDEN_HOST_INLINE double magnitude(double value) { return __builtin_fabs(value); }
LINDEN_HOST_INLINE double magnitude(Complex value) { return abs1(value); }

}  // namespace

template <class T>
template <class Level>
void Gemm<T>::run(const Launch& /*launch*/) const {
  using R = Real<T>;
  constexpr Offset reals = is_complex<T> ? 2 : 1, width = strip_width<R>;
  const Offset m = args.m, n = reals * args.n, k = reals * args.k;
  const Offset a_stride = reals * args.a_stride, c_stride = reals * args.c_stride;
  if (m == 0 || n == 0 || k == 0) return;
  const Offset pass_depth = ceil_div(k, ceil_div(k, most_depth));
  const Offset most_strips = scratch.bytes / (pass_depth * width * sizeof(R));
  const Offset pass_width = width * ceil_div(ceil_div(n, width), ceil_div(n, most_strips * width));
  auto* packed = static_cast<R*>(scratch.data);

  for (Offset p0 = 0; p0 < k; p0 += pass_depth) {
    for (Offset j0 = 0; j0 < n; j0 += pass_width) {
      const Offset depth = least(pass_depth, k - p0), columns = least(pass_width, n - j0);
      for (Offset j = 0; j < columns; j += width) {
        with_width<R>(columns - j, [&]<int Width>() {
          for (Offset p = 0; p < depth; ++p) {
            pack_row<T, Width>(reinterpret_cast<const R*>(args.b) + j0 + j, reals * args.b_stride, p0 + p,
                               least(Width, columns - j), packed + j * depth + p * Width);
          }
        });
      }
      const Offset lines = ceil_div(ceil_div(depth, line<R>), ceil_div(columns, width));
      for (Offset i = 0; i < m; i += tile_rows) {
        const R* a = reinterpret_cast<const R*>(args.a) + i * a_stride + p0;
        R* c = reinterpret_cast<R*>(args.c) + i * c_stride + j0;
        Prefetch<R> ahead{a + tile_rows * a_stride, lines};
        for (Offset j = 0; j < columns; j += width, ahead.a += lines * line<R>) {
          with_width<R>(columns - j, [&]<int Width>() {
            gemm_tile<R, Width>(least(tile_rows, m - i), least(Width, columns - j), depth, a, a_stride,
                                packed + j * depth, c + j, c_stride, ahead);
          });
        }
      }
    }
  }
}

template <class R>
template <class Level>
void Trsm<R>::run(const Launch& /*launch*/) const {
  auto* strip = static_cast<R*>(scratch.data);
  for (Offset j = 0; j < columns; j += strip_width<R>) {
    with_width<R>(columns - j, [&]<int Width>() {
      const Offset width = least(Width, columns - j);
      for (Offset i = 0; i < order; ++i) pack_row<R, Width>(b + j, b_stride, i, width, strip + i * Width);
      for (Offset i = 0; i < order; i += tile_rows)
        trsm_tile<R, Width>(i, least(tile_rows, order - i), l, l_stride, strip);
      for (Offset i = 0; i < order; ++i) {
        R* to = b + i * b_stride + j;
        if (width == Width) {
          Pack<R, Width>::load(strip + i * Width).store(to);
        } else {
          __builtin_memcpy(to, strip + i * Width, width * sizeof(R));
        }
      }
    });
  }
}

template <class T>
template <class Level>
void EliminateColumn<T>::run(const Launch& /*launch*/) const {
  constexpr Offset chunk = 2048 / sizeof(T);  // Of each column; together they stay in L1.
  Real<T> largest = 0;
  Offset largest_row = 0;
  for (Offset first = 0; first < rows; first += chunk) {
    const Offset count = least(chunk, rows - first);
    T* __restrict current = columns + column * stride + first;
    if (earlier_pivot) {
      T* earlier = columns + (column - 1) * stride + first;
      const T pivot = *earlier_pivot;
      for (Offset i = 0; i < count; ++i) earlier[i] = earlier[i] / pivot;
    }
    if (!pivot_row) continue;
    for (Offset p = 0; p < column; ++p) {
      const T* __restrict l = columns + p * stride + first;
      const T factor = u[p];
      for (Offset i = 0; i < count; ++i) current[i] -= l[i] * factor;
    }
    // A count, as a maximum of floating-point numbers would not be vectorised.
    int above = 0;
    for (Offset i = 0; i < count; ++i) above += magnitude(current[i]) > largest;
    if (above == 0) continue;
    for (Offset i = 0; i < count; ++i) {
      if (magnitude(current[i]) > largest) {
        largest = magnitude(current[i]);
        largest_row = first + i;
      }
    }
  }
  if (pivot_row) *pivot_row = largest_row;
}

template <class T>
template <class Level>
void Gemv<T>::run(const Launch& /*launch*/) const {
  for (Offset i = 0; i < rows; ++i) {
    const T* row = a + i * stride;
    T sum = 0;
    Offset j = 0;
    if constexpr (!is_complex<T>) {
      using Line = Pack<T, line<T>>;
      Line sums{};
      for (; j + line<T> <= columns; j += line<T>) {
        prefetch_ahead(row + j);
        sums += Line::load(row + j) * Line::load(x + j);
      }
      sum = sums.sum();
    }
    for (; j < columns; ++j) sum += row[j] * x[j];
    y[i] = sum;
  }
}

template <class R>
template <class Level>
void PeakLoop<R>::run(const Launch& /*launch*/) const {
  using Accumulators = Pack<R, tile_rows * strip_width<R>>;
  using Register = typename Accumulators::Register;
  Register sums[Accumulators::count];
  const Register half = Register{} + R(0.5), step = Register{} + *sink;
  for (int r = 0; r < Accumulators::count; ++r) sums[r] = step + R(r);
  for (Offset turn = 0; turn < turns; ++turn) {
#pragma GCC unroll 24
    for (Register& sum : sums) sum = sum * half + step;
  }
  for (const Register& sum : sums) *sink += sum[0] * sum[lanes<R> - 1];
  *flops = 2.0 * static_cast<double>(turns) * tile_rows * strip_width<R>;
}

}  // namespace linden::kernels
