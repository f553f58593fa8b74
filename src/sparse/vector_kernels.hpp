#pragma once

#include "comm/kernels.hpp"
#include "exec/arithmetic.hpp"

namespace linden::kernels {

template <class T>
struct Fill {
  T value;
  T* y;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const { y[i] = value; }
};

/// y = a x, possibly in another precision. The product is taken in double precision.
template <class From, class To>
struct Scale {
  Accumulator<From> a;
  const From* x;
  To* y;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const { y[i] = To(a * x[i]); }
};

/// y may be x.
template <class T>
struct Conjugate {
  const T* x;
  T* y;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const { y[i] = conj(x[i]); }
};

/// The size of the largest entry, as |re| + |im|; NaN if there is one.
template <class T>
struct LargestEntry {
  const T* x;
  LINDEN_HOST_DEVICE Maxima<> operator()(LocalIndex i) const { return {abs1(x[i])}; }
};

template <class T>
struct Axpby {
  Coefficient<T> a, b;
  const T* x;
  T* y;
  LINDEN_HOST_DEVICE void prepare() { a.resolve(), b.resolve(); }
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const { y[i] = a.factor * x[i] + b.factor * y[i]; }
};

/// y = a d x, entry by entry.
template <class T>
struct Multiply {
  Real<T> a;
  const T *d, *x;
  T* y;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const { y[i] = a * (d[i] * x[i]); }
};

/// y = d x, entry by entry, and x'y.
template <class T>
struct MultiplyDot {
  const T *d, *x;
  T* y;
  LINDEN_HOST_DEVICE Sums<T> operator()(LocalIndex i) const {
    const T in = x[i], out = d[i] * in;
    y[i] = out;
    return {inner(in, out)};
  }
};

/// y = x in double precision, and r'y.
struct WidenDot {
  const float* x;
  const double* r;
  double* y;
  LINDEN_HOST_DEVICE Sums<double> operator()(LocalIndex i) const {
    const double wide = x[i];
    y[i] = wide;
    return {r[i] * wide};
  }
};

/// No two of `to` are the same.
template <class T>
struct Scatter {
  const LocalIndex* to;
  const T* x;
  T* y;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const { y[to[i]] = x[i]; }
};

template <class T>
struct Dot {
  const T *x, *y;
  LINDEN_HOST_DEVICE Sums<T> operator()(LocalIndex i) const { return {inner(x[i], y[i])}; }
};

/// x += alpha p and r -= alpha q. Four loads and two stores; r'r costs no extra pass.
template <class T>
struct Advance {
  Coefficient<T> alpha;
  const T *p, *q;
  T *x, *r;
  LINDEN_HOST_DEVICE void prepare() { alpha.resolve(); }
  LINDEN_HOST_DEVICE Sums<T> operator()(LocalIndex i) const {
    // All loads come before a store, which might alias them: a GPU then has four in flight.
    const T left = r[i] - alpha.factor * q[i];
    x[i] += alpha.factor * p[i];
    r[i] = left;
    return {abs2(left)};
  }
};

template <class T>
using VectorKernels = List<Fill<T>, Scale<T, T>, Conjugate<T>, LargestEntry<T>, Axpby<T>, Multiply<T>,
                           MultiplyDot<T>, Scatter<T>, Dot<T>, Advance<T>>;

}  // namespace linden::kernels
