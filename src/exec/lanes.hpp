#pragma once

// Lane kernels are written once, for a `Real` that holds a number for each of several elements or systems.
// They are templates on a type `L` that has
//   L::width, L::Real                 the lanes, which arithmetic, comparisons and ?: treat one by one;
//   L::make(f)                        the Real whose lane l is f(l).
// The CPU's `L` (exec/cpu/simd_lanes.hpp) is local to the file that is compiled for its SIMD level, and
// so is all code made from it: unlike other kernels, these need not be forced inline.

#include "exec/arithmetic.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define LINDEN_OUTLINED __host__ __device__ __attribute__((noinline))
#else
#define LINDEN_OUTLINED __attribute__((noinline))
#endif

// Loops over directions are unrolled early, so that their arrays can live in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define LINDEN_EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); ++index)
#elif defined(__CUDACC__)
#define LINDEN_EACH(index, count) for (int index = 0; index < (count); ++index)
#else
#define LINDEN_EACH(index, count) _Pragma("GCC unroll 9") for (int index = 0; index < (count); ++index)
#endif

namespace linden::kernels {

/// The `L` of a device's thread and of the reference back end.
struct OneLane {
  static constexpr int width = 1;
  using Real = double;
  template <class Make>
  LINDEN_HOST_DEVICE static Real make(const Make& value) {
    return value(0);
  }
};

template <class Real>
LINDEN_HOST_DEVICE double lane(const Real& a, int index) {
  return reinterpret_cast<const double*>(&a)[index];
}

template <class Real>
LINDEN_HOST_DEVICE Real broadcast(double value) {
  return value - Real{};
}

template <class Real>
LINDEN_HOST_DEVICE Real larger(Real a, Real b) {
  return a > b ? a : b;
}

template <class Real>
LINDEN_HOST_DEVICE Real smaller(Real a, Real b) {
  return a < b ? a : b;
}

template <class Real>
LINDEN_HOST_DEVICE Real magnitude(Real a) {
  return larger(a, -a);
}

template <class Real>
LINDEN_HOST_DEVICE Real root(Real a) {
  if constexpr (sizeof(Real) == sizeof(double)) {
    return ::sqrt(a);
  } else {
    Real result = a;
#pragma omp simd
    for (unsigned l = 0; l < sizeof(Real) / sizeof(double); ++l) result[l] = __builtin_sqrt(a[l]);
    return result;
  }
}

template <class Real>
LINDEN_HOST_DEVICE auto finite(Real a) {
  return a * 0.0 == 0.0;
}

template <int D, class A, class B>
LINDEN_HOST_DEVICE auto dot(const A* a, const B* b) {
  auto sum = a[0] * b[0];
  LINDEN_EACH(d, D - 1) sum += a[d + 1] * b[d + 1];
  return sum;
}

}  // namespace linden::kernels
