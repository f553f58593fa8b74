#pragma once

#include <utility>

#include "exec/arithmetic.hpp"

namespace linden::kernels {

/// Nothing but multiply-adds, to find the peak rate. An item runs enough independent chains to fill the
/// pipelines, and few enough for sixteen registers.
template <class T>
struct MultiplyAdds {
  static constexpr int chains = 12, steps = 24, flops = 2 * chains * (steps + 1) - 1;
  static constexpr int grain = 256;
  T a, b;
  T* y;

  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const {
    y[i] = run(y[i], std::make_integer_sequence<int, chains>{});
  }

  template <int... Chain>
  LINDEN_HOST_DEVICE T run(T x, std::integer_sequence<int, Chain...> /*chains*/) const {
    return advance<steps>((x + T(Chain + 1))...);
  }

  template <int Left, class... Values>
  LINDEN_HOST_DEVICE T advance(Values... values) const {
    if constexpr (Left == 0) {
      return (values + ...);
    } else {
      return advance<Left - 1>((a * values + b)...);
    }
  }
};

}  // namespace linden::kernels
