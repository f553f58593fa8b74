#pragma once

// Set-up code is compiled for the oldest processor of its family. A hot loop there is compiled a second time,
// for AVX2, by passing it to `with_wide_simd`. Kernels of the iteration have an Executor's levels instead.

#include <cstdlib>
#include <string_view>

namespace linden {

#if defined(__x86_64__) && !defined(LINDEN_PORTABLE_ONLY)

inline bool has_wide_simd() {
  static const bool available = [] {
    const char* forced = std::getenv("LINDEN_SIMD");
    if (forced && std::string_view(forced) == "portable") return false;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  }();
  return available;
}

/// Everything that `body` calls is inlined here, so no shared function gets the wider instructions.
template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Body& body) {
  body();
}

template <class Body>
void with_wide_simd(const Body& body) {
  has_wide_simd() ? run_with_avx2(body) : body();
}

#else

template <class Body>
void with_wide_simd(const Body& body) {
  body();
}

#endif

}  // namespace linden
