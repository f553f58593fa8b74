#pragma once

#include "kernels/product.hpp"

namespace linden::kernels {

/// The sizes of the largest entries, from which the scale of the sums below is chosen.
template <class T>
struct LargestEntry {
  const T* x;
  LINDEN_HOST_DEVICE Maxima<> operator()(LocalIndex i) const { return {abs1(x[i])}; }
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
  T* r;  ///< Times `unit`. Zero in a weighted row whose residual is only rounding.

  LINDEN_HOST_DEVICE static void subtract(CsrView<T> A, LocalIndex i, const T* x, Wide<T>& left,
                                          double& size) {
    for (Offset k = A.offsets[i]; k < A.offsets[i + 1]; ++k) {
      const Wide<T> term = Wide<T>(A.values[k]) * Wide<T>(x[A.indices[k]]);
      left -= term;
      size += abs1(term);
    }
  }

  LINDEN_HOST_DEVICE Reduced<double, sums, Add> operator()(LocalIndex i) const {
    Wide<T> left = b[i];
    double size = abs1(left);
    if (x) subtract(owned, i, x, left, size);
    if (x && ghost.offsets) subtract(ghost, i, ghosts, left, size);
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
