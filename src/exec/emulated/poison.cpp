#include "exec/emulated/poison.hpp"

#include <bit>
#include <cmath>
#include <cstring>

namespace linden::emulated {
namespace {

std::uint64_t twice(std::uint32_t bits) { return std::uint64_t{bits} << 32 | bits; }
std::uint64_t twice(Poison poison) { return twice(static_cast<std::uint32_t>(poison)); }

// How a NaN's payload changes with the precision.
std::uint32_t narrowed(std::uint64_t nan) {
  return 0x7f800000 | static_cast<std::uint32_t>(nan >> 29 & 0x7fffff);
}
std::uint64_t widened(std::uint32_t nan) {
  return std::uint64_t{0x7ff} << 52 | std::uint64_t{nan & 0x7fffff} << 29;
}

}  // namespace

void fill(void* memory, std::size_t bytes, Poison poison) {
  const std::uint64_t word = twice(poison);
  auto* to = static_cast<char*>(memory);
  for (; bytes >= sizeof word; bytes -= sizeof word, to += sizeof word) std::memcpy(to, &word, sizeof word);
  std::memcpy(to, &word, bytes);
}

bool intact(const void* memory, std::size_t begin, std::size_t end, Poison poison) {
  for (std::size_t k = begin; k < end; ++k) {
    if (static_cast<const char*>(memory)[k] != reinterpret_cast<const char*>(&poison)[k % sizeof poison])
      return false;
  }
  return true;
}

bool tainted(const void* memory, std::size_t bytes, Poison poison) {
  const std::uint64_t whole = twice(poison), signs = twice(std::uint32_t{1} << 31);
  const std::uint64_t forms[] = {whole, twice(narrowed(whole)), widened(narrowed(whole)),
                                 widened(static_cast<std::uint32_t>(poison))};
  for (std::size_t k = 0; k + sizeof whole <= bytes; k += sizeof whole) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(memory) + k, sizeof word);
    if (!std::isnan(std::bit_cast<double>(word))) continue;
    for (const std::uint64_t form : forms) {
      if ((word | signs) == (form | signs)) return true;
    }
  }
  return false;
}

}  // namespace linden::emulated
