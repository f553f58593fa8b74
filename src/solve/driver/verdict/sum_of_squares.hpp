#pragma once

#include "solve/driver/verdict/measurement.hpp"

namespace linden {

/// Has the range of Wide, whose arithmetic is slow, but uses it only for terms that a double cannot square.
class SumOfSquares {
 public:
  /// Adds |value × factor|².
  void add(double value, double factor = 1) {
    const double term = value * factor, square = term * term;
    if ((square > 1e-280 && square < 1e280) || value == 0) [[likely]] {
      moderate_ += square;
    } else {
      extreme_ += wide_square(Wide{value} * factor);
    }
  }
  void add(std::complex<double> value, double factor = 1) {
    add(value.real(), factor);
    add(value.imag(), factor);
  }

  Wide total() const { return extreme_ + moderate_; }

 private:
  Wide extreme_ = 0;
  double moderate_ = 0;
};

}  // namespace linden
