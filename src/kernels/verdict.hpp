#pragma once

#include "kernels/product.hpp"

namespace linden::kernels {

/// The sizes of the largest entries, from which the scale of the sums below is chosen.
template <class T>
struct LargestEntry {
  const T* x;
  LINDEN_HOST_DEVICE Maxima<> operator()(LocalIndex i) const { return {abs1(x[i])}; }
};

/// A sum that also keeps what rounding drops, so it is as if taken in twice the precision (Ogita,
/// Rump and Oishi 2005).
struct CompensatedSum {
  double high, low;

  LINDEN_HOST_DEVICE void add_product(double a, double b) {
    const double product = fma(a, b, 0.0);  // Not a * b, which the compiler would fuse with the sum.
    const double sum = high + product, taken = sum - high;
    low += (high - (sum - taken)) + (product - taken) + fma(a, b, -product);
    high = sum;
  }
};

/// r = b - A x from the caller's own entries, in double precision, with the sums of squares that
/// a verdict needs. Each term is first multiplied by `unit`, so that no square leaves the range.
template <class T>
struct TrueResidual {
  enum Sum { residual, rhs, bound, weighted_residual, weighted_rhs, weighted_bound, stored, sums };
  static constexpr int grain = 1024;

  CsrView<T> owned, ghost;  ///< `ghost.offsets` is null if there are no ghosts.
  const T *x, *ghosts, *b;  ///< `x` is null if it is zero.
  const double* weights;    ///< Below one for the rows that dwarf the rest; null if there are none.
  double unit, rounding;
  bool compensated;
  T* r;  ///< Times `unit`. Zero in a weighted row whose residual is only rounding.

  /// Calls `visit(a, x)` for the two factors of each term of row i.
  template <class Visit>
  LINDEN_HOST_DEVICE void for_each_term(LocalIndex i, const Visit& visit) const {
    if (!x) return;
    for (Offset k = owned.offsets[i]; k < owned.offsets[i + 1]; ++k)
      visit(owned.values[k], x[owned.indices[k]]);
    if (!ghost.offsets) return;
    for (Offset k = ghost.offsets[i]; k < ghost.offsets[i + 1]; ++k)
      visit(ghost.values[k], ghosts[ghost.indices[k]]);
  }

  LINDEN_HOST_DEVICE Wide<T> compensated_residual(LocalIndex i) const {
    const Complex start(b[i]);
    CompensatedSum re{start.re, 0}, im{start.im, 0};
    for_each_term(i, [&](Complex a, Complex factor) {
      re.add_product(-a.re, factor.re);
      if constexpr (is_complex<T>) {
        re.add_product(a.im, factor.im);
        im.add_product(-a.re, factor.im);
        im.add_product(-a.im, factor.re);
      }
    });
    if constexpr (is_complex<T>) {
      return {re.high + re.low, im.high + im.low};
    } else {
      return re.high + re.low;
    }
  }

  LINDEN_HOST_DEVICE Reduced<double, sums, Add> operator()(LocalIndex i) const {
    Wide<T> left = b[i];
    double size = abs1(left);
    for_each_term(i, [&](Wide<T> a, Wide<T> factor) {
      left -= a * factor;
      size += abs1(a * factor);
    });
    if (compensated) left = compensated_residual(i);
    const double weight = weights ? weights[i] : 1;
    const Wide<T> scaled = unit * left, rhs = unit * Wide<T>(b[i]);
    const Wide<T> kept = weight < 1 && abs1(left) <= rounding * size ? Wide<T>(0) : scaled;
    r[i] = T(kept);
    return {abs2(scaled),       abs2(rhs),
            abs2(unit * size),  abs2(weight * scaled),
            abs2(weight * rhs), abs2(weight * unit * size),
            abs2(kept)};
  }
};

/// y = x + a e, where e is in the solver's numbering: row i is its entry `place[i]`, or i if
/// `place` is null. x is null if it is zero.
template <class T>
struct Correct {
  double a;
  const LocalIndex* place;
  const T *x, *e;
  T* y;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const {
    y[i] = T((x ? Wide<T>(x[i]) : Wide<T>(0)) + a * Wide<T>(e[place ? place[i] : i]));
  }
};

template <class T>
using VerdictKernels = List<LargestEntry<T>, TrueResidual<T>, Correct<T>>;

}  // namespace linden::kernels
