#pragma once

// exp, log and sincos without branches or calls, so that a loop over lanes vectorizes and every back end runs
// the same algorithm.

#include <cstdint>

#include "exec/lanes.hpp"

namespace linden::kernels {

template <class To, class From>
LINDEN_HOST_DEVICE To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

/// Adding this constant rounds a small number to an integer, and leaves that in the low bits of the mantissa.
inline constexpr double rounding_shift = 0x1.8p52;
inline constexpr double log_two_high = 0x1.62e42feep-1, log_two_low = 0x1.a39ef35793c76p-33;

/// 2ⁿ, given n + `rounding_shift`.
LINDEN_HOST_DEVICE double power_of_two(double shifted) {
  return same_bits<double>((same_bits<std::uint64_t>(shifted) + 1023) << 52);
}

/// exp(x) to within two units in the last place, for any x: x = n log 2 + r, and a Taylor series in r.
LINDEN_HOST_DEVICE double exponential(double x) {
  x = x > 710 ? 710 : x;
  x = x < -746 ? -746 : x;
  const double n = (x * 1.4426950408889634 + rounding_shift) - rounding_shift;
  const double r = (x - n * log_two_high) - n * log_two_low;
  double coefficient = 1.0 / 6227020800;  // 1 / 13!
  double sum = coefficient;
  LINDEN_EACH(k, 7) {
    coefficient *= 13 - k;
    sum = sum * r + coefficient;
  }
  sum = (((sum * r + 1.0 / 120) * r + 1.0 / 24) * r + 1.0 / 6) * r + 0.5;
  // 2ⁿ is applied as two factors, since it may not be a normal number itself.
  const double half = 0.5 * n + rounding_shift;
  const double rest = n - (half - rounding_shift) + rounding_shift;
  return ((sum * r + 1) * r + 1) * power_of_two(half) * power_of_two(rest);
}

/// log(x), for a positive normal x.
LINDEN_HOST_DEVICE double logarithm(double x) {
  constexpr std::uint64_t one = 0x3ff0000000000000, root_of_half = 0x3fe6a09e667f3bcd;
  const auto bits = same_bits<std::uint64_t>(x);
  const std::uint64_t biased = (bits + (one - root_of_half)) >> 52;
  const double n = same_bits<double>(same_bits<std::uint64_t>(0x1p52) | biased) - (0x1p52 + 1023);
  const auto mantissa = same_bits<double>(bits - (biased << 52) + one);
  const double s = (mantissa - 1) / (mantissa + 1);
  double sum = 1.0 / 19;
  LINDEN_EACH(k, 9) sum = sum * (s * s) + 1.0 / (17 - 2 * k);
  return n * (log_two_high + log_two_low) + 2 * s * sum;
}

struct SinCos {
  double cosine, sine;
};

/// For an angle from −π to π: the Taylor series at a quarter of the angle, then the double-angle rule twice.
LINDEN_HOST_DEVICE SinCos sin_cos(double angle) {
  const double x = 0.25 * angle;
  double cosine = 1, sine = 1;
  LINDEN_EACH(k, 8) {
    const int n = 16 - 2 * k;
    cosine = 1 - x * x * (1.0 / (n * (n - 1))) * cosine;
    sine = 1 - x * x * (1.0 / (n * (n + 1))) * sine;
  }
  SinCos result{cosine, x * sine};
  LINDEN_EACH(k, 2) result = {1 - 2 * result.sine * result.sine, 2 * result.sine * result.cosine};
  return result;
}

}  // namespace linden::kernels
