#pragma once

// The fused vector passes of the Krylov methods, in the symbols of their files in solve/krylov.

#include "exec/arithmetic.hpp"

namespace linden::kernels {

/// x'y and x'x.
template <class T>
struct DotAndSquare {
  const T *x, *y;
  LINDEN_HOST_DEVICE Sums<T, 2> operator()(LocalIndex i) const { return {inner(x[i], y[i]), abs2(x[i])}; }
};

/// A whole step of pipelined CG, then r'u, w'u and r'r. Ten loads and eight stores.
template <class T>
struct PipelinedAdvance {
  Real<T> alpha, beta;
  const T *m, *n;
  T *p, *s, *q, *z, *x, *r, *u, *w;
  LINDEN_HOST_DEVICE Sums<T, 3> operator()(LocalIndex i) const {
    const T p_i = u[i] + beta * p[i], s_i = w[i] + beta * s[i], q_i = m[i] + beta * q[i],
            z_i = n[i] + beta * z[i];
    const T x_i = x[i] + alpha * p_i, r_i = r[i] - alpha * s_i, u_i = u[i] - alpha * q_i,
            w_i = w[i] - alpha * z_i;
    p[i] = p_i;
    s[i] = s_i;
    q[i] = q_i;
    z[i] = z_i;
    x[i] = x_i;
    r[i] = r_i;
    u[i] = u_i;
    w[i] = w_i;
    return {inner(r_i, u_i), inner(w_i, u_i), abs2(r_i)};
  }
};

/// p = r + beta (p - omega v).
template <class T>
struct BicgstabDirection {
  T beta, omega;
  const T *r, *v;
  T* p;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const { p[i] = r[i] + beta * (p[i] - omega * v[i]); }
};

/// x += alpha y + omega z and r -= omega t, then shadow'r and r'r. Six loads and two stores.
template <class T>
struct BicgstabAdvance {
  Coefficient<T> alpha, omega;
  const T *y, *z, *t, *shadow;
  T *x, *r;
  LINDEN_HOST_DEVICE void prepare() { alpha.resolve(), omega.resolve(); }
  LINDEN_HOST_DEVICE Sums<T, 2> operator()(LocalIndex i) const {
    x[i] += alpha.factor * y[i] + omega.factor * z[i];
    const T left = r[i] - omega.factor * t[i];
    r[i] = left;
    return {inner(shadow[i], left), abs2(left)};
  }
};

/// How many basis vectors share a pass over another vector. Fewer if complex: their sums fill the
/// registers sooner.
template <class T>
inline constexpr int basis_block = sizeof(T) > sizeof(double) ? 4 : 8;

/// v[j]'w for each j.
template <class T>
struct BlockDot {
  const T* v[basis_block<T>];
  const T* w;
  LINDEN_HOST_DEVICE Sums<T, basis_block<T>> operator()(LocalIndex i) const {
    const T entry = w[i];
    Sums<T, basis_block<T>> sums;
    for (int j = 0; j < basis_block<T>; ++j) sums.values[j] = inner(v[j][i], entry);
    return sums;
  }
};

/// w = keep start + Σ c[j] v[j], and w'w. `start` may be w.
template <class T>
struct BlockAxpy {
  T c[basis_block<T>];
  const T* v[basis_block<T>];
  Real<T> keep;
  const T* start;
  T* w;
  LINDEN_HOST_DEVICE Sums<T> operator()(LocalIndex i) const {
    T sum = keep * start[i];
    for (int j = 0; j < basis_block<T>; ++j) sum += c[j] * v[j][i];
    w[i] = sum;
    return {abs2(sum)};
  }
};

/// next = a q - b v - c next, then next'next, r'next and r'r.
template <class T>
struct LanczosStep {
  Real<T> a, c;
  Coefficient<T> b;
  const T *q, *v, *r;
  T* next;
  LINDEN_HOST_DEVICE void prepare() { b.resolve(); }
  LINDEN_HOST_DEVICE Sums<T, 3> operator()(LocalIndex i) const {
    const T entry = a * q[i] - b.factor * v[i] - c * next[i];
    next[i] = entry;
    return {abs2(entry), inner(r[i], entry), abs2(r[i])};
  }
};

/// next = of_z z + of_w w + of_next next, x += step next, and r = of_r r + of_v v.
template <class T>
struct MinresAdvance {
  Real<T> of_z, of_w, of_next, step, of_r, of_v;
  const T *z, *w, *v;
  T *next, *x, *r;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const {
    const T direction = of_z * z[i] + of_w * w[i] + of_next * next[i];
    next[i] = direction;
    x[i] += step * direction;
    r[i] = of_r * r[i] + of_v * v[i];
  }
};

template <class T>
using KrylovKernels = List<DotAndSquare<T>, PipelinedAdvance<T>, BicgstabDirection<T>, BicgstabAdvance<T>,
                           BlockDot<T>, BlockAxpy<T>, LanczosStep<T>, MinresAdvance<T>>;

}  // namespace linden::kernels
