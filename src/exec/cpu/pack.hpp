#pragma once

#include <cstdint>
#include <utility>

#include "exec/arithmetic.hpp"

namespace linden::kernels::inline LINDEN_SIMD_LEVEL {

#if defined(LINDEN_SIMD_avx512)
inline constexpr int register_bytes = 64;
#elif defined(LINDEN_SIMD_avx2)
inline constexpr int register_bytes = 32;
#else
inline constexpr int register_bytes = 16;
#endif

/// `Lanes` reals in as many registers as that takes. (GCC would split a vector type that is wider
/// than a register through memory.)
template <class T, int Lanes>
struct Pack {
  static constexpr int width = Lanes * sizeof(T) < register_bytes ? Lanes : register_bytes / sizeof(T);
  static constexpr int count = Lanes / width;
  using Register [[gnu::vector_size(width * sizeof(T))]] = T;

  Register registers[count];

  /// The pack whose r-th register is `make(r)`.
  template <class Make>
  LINDEN_HOST_INLINE static Pack of(const Make& make) {
    Pack result;
#pragma GCC unroll 16
    for (int r = 0; r < count; ++r) result.registers[r] = make(r);
    return result;
  }

  LINDEN_HOST_INLINE static Pack load(const T* from) {
    return of([&](int r) {
      Register loaded;
      __builtin_memcpy(&loaded, from + r * width, sizeof loaded);
      return loaded;
    });
  }

  /// Built from scalar loads: the gather instructions are slower on AMD processors, and on Intel's
  /// that carry the Downfall microcode.
  template <class Index>
  LINDEN_HOST_INLINE static Pack gather(const T* from, const Index* at) {
    return of([&](int r) {
      return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
        return Register{from[at[r * width + Lane]]...};
      }(std::make_integer_sequence<int, width>{});
    });
  }

  LINDEN_HOST_INLINE void store(T* to) const {
#pragma GCC unroll 16
    for (int r = 0; r < count; ++r) __builtin_memcpy(to + r * width, &registers[r], sizeof(Register));
  }

  LINDEN_HOST_INLINE T sum() const {
    Register folded = registers[0];
    for (int r = 1; r < count; ++r) folded += registers[r];
    T total = 0;
    for (int lane = 0; lane < width; ++lane) total += folded[lane];
    return total;
  }

  LINDEN_HOST_INLINE friend Pack operator+(const Pack& a, const Pack& b) {
    return of([&](int r) { return a.registers[r] + b.registers[r]; });
  }
  LINDEN_HOST_INLINE friend Pack operator-(const Pack& a, const Pack& b) {
    return of([&](int r) { return a.registers[r] - b.registers[r]; });
  }
  LINDEN_HOST_INLINE friend Pack operator*(const Pack& a, const Pack& b) {
    return of([&](int r) { return a.registers[r] * b.registers[r]; });
  }
  LINDEN_HOST_INLINE friend Pack operator*(T a, const Pack& b) {
    return of([&](int r) { return a * b.registers[r]; });
  }
  LINDEN_HOST_INLINE Pack& operator+=(const Pack& other) { return *this = *this + other; }
};

/// Asks for the cache line that a stream will reach in a few hundred nanoseconds. The hardware's
/// own prefetcher alone leaves a core well short of the bandwidth that it can draw.
template <class T>
LINDEN_HOST_INLINE void prefetch_ahead(const T* position, std::intptr_t bytes = 2048) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an empty array has no address to add to.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(position) + bytes));
}

}  // namespace linden::kernels::inline LINDEN_SIMD_LEVEL
