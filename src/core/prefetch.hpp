#pragma once

#include <cstddef>
#include <cstdint>

namespace linden {

/// Prefetches `array[index]`, which may be out of bounds.
template <class T>
void prefetch(const T* array, std::int64_t index) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(array) + index * sizeof(T);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): adding to the pointer itself could be undefined.
  __builtin_prefetch(reinterpret_cast<const void*>(address));
}

/// For a pass that is about to work on `count` elements: prefetches as many, a page further on. The
/// hardware prefetcher falls behind when a pass computes as well as reads.
template <class T>
void prefetch_ahead(const T* elements, std::size_t count) {
  constexpr std::uintptr_t line = 64, distance = 4096;
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(elements) + distance;
  for (std::uintptr_t at = first; at < first + count * sizeof(T); at += line)
    __builtin_prefetch(
        reinterpret_cast<const void*>(at));  // NOLINT(performance-no-int-to-ptr): may be past the end.
}

}  // namespace linden
