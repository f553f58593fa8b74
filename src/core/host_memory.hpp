#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace linden {

/// Aligned to a cache line; large blocks get huge pages and are placed by first touch.
/// Throws ResourceError if there is no such room.
void* allocate_host(std::size_t bytes);
void release_host(void* memory, std::size_t bytes) noexcept;

/// Bytes that this process may still take: the least that the system, its control group and its
/// resource limits allow.
std::size_t available_host_bytes();

template <class T>
struct HostAllocator {
  using value_type = T;

  HostAllocator() = default;
  template <class U>
  HostAllocator(const HostAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_host(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { release_host(memory, count * sizeof(T)); }

  template <class U, class... Args>
  void construct(U* place, Args&&... args) {
    if constexpr (sizeof...(Args) > 0 || !std::is_trivially_copyable_v<U>) {
      ::new (static_cast<void*>(place)) U(std::forward<Args>(args)...);
    }
  }

  bool operator==(const HostAllocator&) const = default;
};

/// A vector for bulk data. Unless a value is given, new elements are left unset, so the threads
/// that fill them touch them first and room that is never written costs nothing.
template <class T>
using HostVector = std::vector<T, HostAllocator<T>>;

}  // namespace linden
