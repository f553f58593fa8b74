#pragma once

// Huge pages that were freed are kept for the next array, since the first touch of a fresh page costs as much
// as several passes over it. The pool never holds more than is in use, so it is empty when nothing is.

#include <cstddef>

namespace linden {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

enum class Pages {
  any,
  fresh,  ///< They read as zeros, and take no memory until they are written.
};

/// `bytes` is a multiple of `huge_page`, and so is the address. Null if the system has no such room.
char* take_pages(std::size_t bytes, Pages kind);
void give_back_pages(char* start, std::size_t bytes) noexcept;

/// Returns the pool to the system, for a caller that frees arrays while it fills a fresh one.
void empty_page_pool();

/// What the pool holds: the system counts it as used, but it is free for the next array.
std::size_t pooled_host_bytes();

}  // namespace linden
