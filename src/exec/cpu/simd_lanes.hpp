#pragma once

// The lanes of exec/lanes.hpp on the CPU, as wide as the including file's compiler flags allow.

#include <utility>

#include "exec/lanes.hpp"

namespace linden {
namespace {  // No two SIMD levels may share code that is made from this type.

struct SimdLanes {
#if defined(__AVX512F__)
  static constexpr int width = 8;
#elif defined(__AVX__)
  static constexpr int width = 4;
#else
  static constexpr int width = 2;
#endif
  using Real [[gnu::vector_size(width * sizeof(double))]] = double;

  template <class Make>
  LINDEN_HOST_INLINE static Real make(const Make& value) {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) __attribute__((always_inline)) {
      return Real{value(Lane)...};
    }(std::make_integer_sequence<int, width>{});
  }
};

}  // namespace
}  // namespace linden
