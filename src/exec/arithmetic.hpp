#pragma once

// What kernels compute with. A kernel is a plain struct, templated on scalars alone, whose call
// operator handles one item; items must not depend on each other. If it returns a `Reduced`, the
// results are combined. It may also have
//   void prepare()                      run on each thread's own copy before its first item;
//   static constexpr int grain = N      the fewest items that are worth a CPU thread.
// Kernels are compiled once per SIMD level and device, so they call only what is forced inline:
// the linker could otherwise hand AVX-512 code to a CPU that lacks it.

#include "core/scalar.hpp"

#define LINDEN_HOST_INLINE inline __attribute__((always_inline))
#if defined(__CUDACC__) || defined(__HIPCC__)
#define LINDEN_HOST_DEVICE __host__ __device__ LINDEN_HOST_INLINE
#else
#define LINDEN_HOST_DEVICE LINDEN_HOST_INLINE
#endif

namespace linden::kernels {

/// Laid out as std::complex, which devices lack and whose product checks for NaN.
template <class R>
struct ComplexOf {
  using value_type = R;
  using Z = ComplexOf;
  R re, im;

  ComplexOf() = default;
  LINDEN_HOST_DEVICE constexpr ComplexOf(R real, R imaginary = 0) : re(real), im(imaginary) {}

  friend LINDEN_HOST_DEVICE Z operator+(Z a, Z b) { return {a.re + b.re, a.im + b.im}; }
  friend LINDEN_HOST_DEVICE Z operator-(Z a, Z b) { return {a.re - b.re, a.im - b.im}; }
  friend LINDEN_HOST_DEVICE Z operator-(Z a) { return {-a.re, -a.im}; }
  friend LINDEN_HOST_DEVICE Z operator*(R a, Z b) { return {a * b.re, a * b.im}; }
  friend LINDEN_HOST_DEVICE Z operator*(Z a, Z b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend LINDEN_HOST_DEVICE Z operator/(Z a, Z b) {
    const auto scale = static_cast<R>(1 / (__builtin_fabs(b.re) + __builtin_fabs(b.im)));
    const Z unit = scale * b;
    return (scale / (unit.re * unit.re + unit.im * unit.im)) * (a * Z(unit.re, -unit.im));
  }
  friend LINDEN_HOST_DEVICE Z& operator+=(Z& a, Z b) { return a = a + b; }
  friend LINDEN_HOST_DEVICE Z& operator-=(Z& a, Z b) { return a = a - b; }
};

using Complex = ComplexOf<double>;

LINDEN_HOST_DEVICE float conj(float a) { return a; }
LINDEN_HOST_DEVICE double conj(double a) { return a; }
template <class R>
LINDEN_HOST_DEVICE ComplexOf<R> conj(ComplexOf<R> a) {
  return {a.re, -a.im};
}

LINDEN_HOST_DEVICE double abs2(double a) { return a * a; }
LINDEN_HOST_DEVICE double abs2(Complex a) { return a.re * a.re + a.im * a.im; }

/// |re| + |im|: within √2 of the modulus, and it cannot overflow where that does not.
LINDEN_HOST_DEVICE double abs1(double a) { return __builtin_fabs(a); }
LINDEN_HOST_DEVICE double abs1(Complex a) { return abs1(a.re) + abs1(a.im); }

/// conj(a) b, in double precision.
template <class T>
LINDEN_HOST_DEVICE Accumulator<T> inner(T a, T b) {
  return Accumulator<T>(conj(a)) * Accumulator<T>(b);
}

struct Add {
  template <class V>
  LINDEN_HOST_DEVICE static V combine(V a, V b) {
    return a + b;
  }
};

/// The maximum of numbers that are not negative. A NaN propagates.
struct Larger {
  LINDEN_HOST_DEVICE static double combine(double a, double b) { return a > b || a != a ? a : b; }
};

/// N values that are each combined over all items, starting from zero.
template <class V, int N, class Op>
struct Reduced {
  using Value = V;
  using Operation = Op;
  static constexpr int count = N;
  V values[N];
};

template <class T, int N = 1>
using Sums = Reduced<Accumulator<T>, N, Add>;
template <int N = 1>
using Maxima = Reduced<double, N, Larger>;

/// factor * numerator / denominator, where the last two are optional and are sums still in the
/// executor's memory, so the host need not wait for them. A quotient that is not finite counts
/// as zero: the step then changes nothing, and the host finds the breakdown afterwards.
template <class T>
struct Coefficient {
  T factor;
  const Accumulator<T>* numerator = nullptr;
  const Accumulator<T>* denominator = nullptr;

  Coefficient() = default;
  Coefficient(T value) : factor(value) {}
  Coefficient(T value, const Accumulator<T>* above, const Accumulator<T>* below)
      : factor(value), numerator(above), denominator(below) {}
  Coefficient operator-() const { return {-factor, numerator, denominator}; }

  /// Folds the quotient into `factor`.
  LINDEN_HOST_DEVICE void resolve() {
    if (!numerator) return;
    const T value = factor * T(*numerator / *denominator);
    factor = abs1(value) <= __DBL_MAX__ ? value : T(0);
  }
};

/// Kernels, for a folder's kernel_list.cpp to add.
template <class... Kernels>
struct List {};

}  // namespace linden::kernels
