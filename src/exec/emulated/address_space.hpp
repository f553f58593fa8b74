#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "exec/backend.hpp"

namespace linden::emulated {

/// The emulated device's memory. It lies in the host's, but its addresses carry a tag in their top
/// bits that no processor accepts, so the host faults on them as it would on a real device's. The
/// tag comes off when an address is handed to a kernel or a copy.
class AddressSpace {
 public:
  /// The bytes of poison that follow each block in use.
  static constexpr std::size_t guard_bytes = 64;

  explicit AddressSpace(std::size_t capacity) : free_bytes_(capacity) {}

  void* reserve(std::size_t bytes, Memory memory);
  void free(void* block) noexcept;
  std::size_t free_bytes() const { return free_bytes_; }

  /// Both return the bytes concerned, at their true address.
  std::span<std::byte> lend(void* block, std::size_t bytes);
  std::span<std::byte> take_back(void* block);

  static bool on_device(const void* address);
  /// The true address of device memory; null unless all `bytes` lie in one block that is in use.
  std::byte* translate(const void* address, std::size_t bytes) const;
  /// The pinned block that is in use at an address; empty if there is none.
  std::span<std::byte> pinned_block(const void* address) const;
  /// Whether a word of a kernel's struct, if it is neither of the above, points at host memory.
  static bool on_host(const void* word);

 private:
  struct Reserved {
    std::byte* start;
    std::size_t bytes, bytes_in_use;
    Memory memory;
  };
  const Reserved* find(const void* address, std::size_t bytes, Memory memory) const;

  std::map<std::uintptr_t, Reserved> blocks_;  ///< By the address that callers see.
  std::size_t free_bytes_;
};

}  // namespace linden::emulated
