// The product is Goto's (Goto and van de Geijn 2008), transposed: a packed piece of B stays in the
// second cache, six rows of A in the first, and a tile of C in registers. A is not packed: LU stores
// its panels so that six rows already lie together.

#include "exec/cpu/simd/dense.hpp"

#include <typeinfo>

#include "exec/cpu/simd/pack.hpp"
#include "exec/launching.hpp"
#include "kernels/dense.hpp"

namespace linden::LINDEN_SIMD_LEVEL {
namespace {

using kernels::Complex;

constexpr int tile_rows = 6;
#if defined(LINDEN_SIMD_avx512) || defined(LINDEN_SIMD_neon)
constexpr int tile_registers = 4;  // 24 of 32 registers hold sums,
#else
constexpr int tile_registers = 2;  // or 12 of 16.
#endif
constexpr Offset deepest_pass = 512;

template <class R>
constexpr int lanes = register_bytes / sizeof(R);
template <class R>
constexpr int line = 64 / sizeof(R);
template <class R>
constexpr int strip_width = tile_registers * lanes<R>;

LINDEN_HOST_INLINE Offset least(Offset a, Offset b) { return a < b ? a : b; }
LINDEN_HOST_INLINE Offset pieces(Offset size, Offset piece) { return (size + piece - 1) / piece; }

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

/// What the rows after a tile will need of A: each tile of a row asks for its share.
template <class R>
struct Ahead {
  const R* a;
  Offset lines;
};

template <class R, int Width>
__attribute__((noinline)) void subtract_tile(Offset rows, Offset columns, Offset depth, const R* a,
                                             Offset a_stride, const R* strip, R* c, Offset c_stride,
                                             Ahead<R> ahead) {
  using Row = Pack<R, Width>;
  Tile<R, Width> tile(a, a_stride, rows);
  // The requests are spread over the tile's time; all at once, they would stall the core.
  const Offset stretch = pieces(depth, tile_rows);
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

template <class T>
void run(const kernels::SubtractProduct<T>& kernel) {
  using R = Real<T>;
  constexpr Offset reals = is_complex<T> ? 2 : 1, width = strip_width<R>;
  const kernels::DenseProduct<T>& given = kernel.product;
  const Offset m = given.m, n = reals * given.n, k = reals * given.k;
  const Offset a_stride = reals * given.a_stride, c_stride = reals * given.c_stride;
  if (m == 0 || n == 0 || k == 0) return;
  const Offset pass_depth = pieces(k, pieces(k, deepest_pass));
  const Offset most_strips = kernel.scratch.bytes / (pass_depth * width * sizeof(R));
  const Offset pass_width = width * pieces(pieces(n, width), pieces(n, most_strips * width));
  auto* packed = static_cast<R*>(kernel.scratch.data);

  for (Offset p0 = 0; p0 < k; p0 += pass_depth) {
    for (Offset j0 = 0; j0 < n; j0 += pass_width) {
      const Offset depth = least(pass_depth, k - p0), columns = least(pass_width, n - j0);
      for (Offset j = 0; j < columns; j += width) {
        with_width<R>(columns - j, [&]<int Width>() {
          for (Offset p = 0; p < depth; ++p) {
            pack_row<T, Width>(reinterpret_cast<const R*>(given.b) + j0 + j, reals * given.b_stride, p0 + p,
                               least(Width, columns - j), packed + j * depth + p * Width);
          }
        });
      }
      const Offset lines = pieces(pieces(depth, line<R>), pieces(columns, width));
      for (Offset i = 0; i < m; i += tile_rows) {
        const R* a = reinterpret_cast<const R*>(given.a) + i * a_stride + p0;
        R* c = reinterpret_cast<R*>(given.c) + i * c_stride + j0;
        Ahead<R> ahead{a + tile_rows * a_stride, lines};
        for (Offset j = 0; j < columns; j += width, ahead.a += lines * line<R>) {
          with_width<R>(columns - j, [&]<int Width>() {
            subtract_tile<R, Width>(least(tile_rows, m - i), least(Width, columns - j), depth, a, a_stride,
                                    packed + j * depth, c + j, c_stride, ahead);
          });
        }
      }
    }
  }
}

/// Solves for a strip's rows from `first` on, six at most, given those before.
template <class R, int Width>
__attribute__((noinline)) void solve_tile(Offset first, Offset rows, const R* l, Offset stride, R* strip) {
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

template <class R>
void run(const kernels::SolveUnitLower<R>& kernel) {
  auto* strip = static_cast<R*>(kernel.scratch.data);
  for (Offset j = 0; j < kernel.columns; j += strip_width<R>) {
    with_width<R>(kernel.columns - j, [&]<int Width>() {
      const Offset columns = least(Width, kernel.columns - j);
      for (Offset i = 0; i < kernel.order; ++i)
        pack_row<R, Width>(kernel.b + j, kernel.b_stride, i, columns, strip + i * Width);
      for (Offset i = 0; i < kernel.order; i += tile_rows)
        solve_tile<R, Width>(i, least(tile_rows, kernel.order - i), kernel.l, kernel.l_stride, strip);
      for (Offset i = 0; i < kernel.order; ++i) {
        R* to = kernel.b + i * kernel.b_stride + j;
        if (columns == Width) {
          Pack<R, Width>::load(strip + i * Width).store(to);
        } else {
          __builtin_memcpy(to, strip + i * Width, columns * sizeof(R));
        }
      }
    });
  }
}

LINDEN_HOST_INLINE float magnitude(float value) { return __builtin_fabsf(value); }
LINDEN_HOST_INLINE double magnitude(double value) { return __builtin_fabs(value); }
LINDEN_HOST_INLINE double magnitude(Complex value) { return kernels::abs1(value); }

template <class T>
void run(const kernels::EliminateColumn<T>& kernel) {
  constexpr Offset chunk = 2048 / sizeof(T);  // Of each column; together they stay in the first cache.
  Real<T> largest = 0;
  Offset place = 0;
  for (Offset first = 0; first < kernel.rows; first += chunk) {
    const Offset count = least(chunk, kernel.rows - first);
    T* __restrict column = kernel.columns + kernel.column * kernel.stride + first;
    if (kernel.earlier_pivot) {
      T* earlier = kernel.columns + (kernel.column - 1) * kernel.stride + first;
      const T pivot = *kernel.earlier_pivot;
      for (Offset i = 0; i < count; ++i) earlier[i] = earlier[i] / pivot;
    }
    if (!kernel.largest) continue;
    for (Offset p = 0; p < kernel.column; ++p) {
      const T* __restrict l = kernel.columns + p * kernel.stride + first;
      const T u = kernel.u[p];
      for (Offset i = 0; i < count; ++i) column[i] -= l[i] * u;
    }
    // A count, as a maximum of floating-point numbers would not be vectorised.
    int larger = 0;
    for (Offset i = 0; i < count; ++i) larger += magnitude(column[i]) > largest;
    if (larger == 0) continue;
    for (Offset i = 0; i < count; ++i) {
      if (magnitude(column[i]) > largest) largest = magnitude(column[i]), place = first + i;
    }
  }
  if (kernel.largest) *kernel.largest = place;
}

template <class T>
void run(const kernels::MultiplyRows<T>& kernel) {
  for (Offset i = 0; i < kernel.rows; ++i) {
    const T* row = kernel.a + i * kernel.stride;
    T sum = 0;
    Offset j = 0;
    if constexpr (!is_complex<T>) {
      using Line = Pack<T, line<T>>;
      Line sums{};
      for (; j + line<T> <= kernel.columns; j += line<T>) {
        prefetch_ahead(row + j);
        sums += Line::load(row + j) * Line::load(kernel.x + j);
      }
      sum = sums.sum();
    }
    for (; j < kernel.columns; ++j) sum += row[j] * kernel.x[j];
    kernel.y[i] = sum;
  }
}

template <class R>
void run(const kernels::PeakLoop<R>& kernel) {
  using Sums = Pack<R, tile_rows * strip_width<R>>;
  using Register = typename Sums::Register;
  Register sums[Sums::count];
  const Register half = Register{} + R(0.5), step = Register{} + *kernel.sink;
  for (int r = 0; r < Sums::count; ++r) sums[r] = step + R(r);
  for (Offset turn = 0; turn < kernel.turns; ++turn) {
#pragma GCC unroll 24
    for (Register& sum : sums) sum = sum * half + step;
  }
  for (const Register& sum : sums) *kernel.sink += sum[0] * sum[lanes<R> - 1];
  *kernel.flops = 2.0 * static_cast<double>(kernel.turns) * tile_rows * strip_width<R>;
}

template <class... Kernels>
void add(KernelTable& table) {
  (table.add(typeid(Kernels).name(), [](const void* bytes, const Launch&) { run(unpack<Kernels>(bytes)); }),
   ...);
}

template <class T>
void add_kernels_of(KernelTable& table) {
  add<kernels::SubtractProduct<T>, kernels::EliminateColumn<T>, kernels::MultiplyRows<T>>(table);
  if constexpr (!is_complex<T>) add<kernels::SolveUnitLower<T>, kernels::PeakLoop<T>>(table);
}

}  // namespace

void add_dense_kernels(KernelTable& table) {
  add_kernels_of<double>(table);
  add_kernels_of<float>(table);
  add_kernels_of<Complex>(table);
}

}  // namespace linden::LINDEN_SIMD_LEVEL
