#pragma once

// Elementary functions without branches or calls, so that a loop over lanes becomes SIMD and every back end
// computes the same thing.

#include <cstdint>

#include "kernels/assembly/lanes.hpp"

namespace linden::kernels {

template <class To, class From>
LINDEN_HOST_DEVICE To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

/// Adding this rounds a small number to a whole one, which then stands in the low bits.
inline constexpr double rounding_shift = 0x1.8p52;
inline constexpr double log_two_high = 0x1.62e42feep-1, log_two_low = 0x1.a39ef35793c76p-33;

/// 2ⁿ, given n + `rounding_shift`.
LINDEN_HOST_DEVICE double power_of_two(double shifted) {
  return same_bits<double>((same_bits<std::uint64_t>(shifted) + 1023) << 52);
}

/// Within two units of the last place, for any x.
LINDEN_HOST_DEVICE double exponential(double x) {
  x = x > 710 ? 710 : x;
  x = x < -746 ? -746 : x;
  const double n = (x * 1.4426950408889634 + rounding_shift) - rounding_shift;
  const double r = (x - n * log_two_high) - n * log_two_low;
  double sum = 1.0 / 6227020800, coefficient = sum;
  LINDEN_EACH(k, 7) sum = sum * r + (coefficient *= 13 - k);
  sum = (((sum * r + 1.0 / 120) * r + 1.0 / 24) * r + 1.0 / 6) * r + 0.5;
  // In two halves, since 2ⁿ may not be a normal number.
  const double half = 0.5 * n + rounding_shift, rest = n - (half - rounding_shift) + rounding_shift;
  return ((sum * r + 1) * r + 1) * power_of_two(half) * power_of_two(rest);
}

/// Of a positive normal number.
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

struct Heading {
  double cosine, sine;
};

/// For an angle from −π to π: Taylor's series for a quarter of it, doubled twice.
LINDEN_HOST_DEVICE Heading heading_of(double angle) {
  const double x = 0.25 * angle;
  double cosine = 1, sine = 1;
  LINDEN_EACH(k, 8) {
    const int n = 16 - 2 * k;
    cosine = 1 - x * x * (1.0 / (n * (n - 1))) * cosine;
    sine = 1 - x * x * (1.0 / (n * (n + 1))) * sine;
  }
  Heading result{cosine, x * sine};
  LINDEN_EACH(k, 2) result = {1 - 2 * result.sine * result.sine, 2 * result.sine * result.cosine};
  return result;
}

}  // namespace linden::kernels
