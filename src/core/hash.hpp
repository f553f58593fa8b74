#pragma once

#include <cstdint>

namespace linden {

/// Scrambles 64 bits, one to one (the finaliser of SplitMix64).
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

/// A number in [0, 1) that looks random and depends only on `index`, so not on ranks or threads.
constexpr double noise(std::uint64_t index) {
  return static_cast<double>(static_cast<std::int64_t>(mix(index + 0x9e3779b97f4a7c15U) >> 11)) * 0x1p-53;
}

}  // namespace linden
