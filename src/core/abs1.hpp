#pragma once

#include <cmath>
#include <complex>

namespace linden {

/// |re| + |im|, as LAPACK's CABS1: within √2 of the modulus, with no square root.
template <class T>
double abs1(T value) {
  return std::abs(std::real(value)) + std::abs(std::imag(value));
}

}  // namespace linden
