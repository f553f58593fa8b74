#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace linden {

/// While it lives, this thread's arithmetic takes subnormal numbers for zero. Fill decays into them, and some
/// processors then take a hundred times as long.
class FlushSubnormals {
 public:
  explicit FlushSubnormals(bool wanted = true) { set_mode(before_ | (wanted ? flush_bits : 0)); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { set_mode(before_); }

  static bool is_on() { return (mode() & flush_bits) != 0; }

  // The thread's whole floating-point mode, which includes the direction of rounding.
#if defined(__x86_64__)
  static constexpr std::uint64_t flush_bits = 0x8040;  // FTZ and DAZ in MXCSR
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t flush_bits = 1 << 24;  // FZ in FPCR
  static std::uint64_t mode() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
  static constexpr std::uint64_t flush_bits = 0;
  static std::uint64_t mode() { return 0; }
  static void set_mode(std::uint64_t /*bits*/) {}
#endif

 private:
  std::uint64_t before_ = mode();
};

}  // namespace linden
