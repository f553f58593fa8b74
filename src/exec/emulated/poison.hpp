#pragma once

#include <cstddef>
#include <cstdint>

namespace linden::emulated {

/// Four bytes that, repeated, are a NaN in both precisions and an index far out of range. Arithmetic
/// keeps a NaN's payload, so a result still tells which poison went into it.
enum class Poison : std::uint32_t {
  unwritten = 0x7ffa5eed,  ///< Memory that nothing has written.
  in_flight = 0x7ffb1a7e,  ///< Host memory that the device is about to write.
};

void fill(void* memory, std::size_t bytes, Poison poison);
/// Whether the bytes from `begin` to `end` are still as `fill(memory, ...)` left them.
bool intact(const void* memory, std::size_t begin, std::size_t end, Poison poison);
/// Whether a double, or a pair of floats, is the poison or was computed from it.
bool tainted(const void* memory, std::size_t bytes, Poison poison);

}  // namespace linden::emulated
