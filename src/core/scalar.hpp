#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#include "linden/types.hpp"

/// Expands `MACRO(T)` for each scalar; templates are instantiated with it at the foot of their file.
#define LINDEN_FOR_EACH_SCALAR(MACRO) MACRO(double) MACRO(float) MACRO(std::complex<double>)

namespace linden {

template <class T>
inline constexpr bool is_complex = !std::is_floating_point_v<T>;

/// The double-precision counterpart of a scalar, in which sums are taken.
template <class T>
using Accumulator = std::conditional_t<std::is_same_v<T, float>, double, T>;

/// The scalar in which a preconditioner for T may work.
template <class T>
using LowPrecision = std::conditional_t<std::is_same_v<T, double>, float, T>;

template <class T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

/// Unlike std::conj, keeps a real number real.
template <class T>
T conjugate(T value) {
  if constexpr (is_complex<T>) {
    return std::conj(value);
  } else {
    return value;
  }
}

template <class T>
bool is_finite(T value) {
  return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
}

}  // namespace linden
