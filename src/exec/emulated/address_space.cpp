#include "exec/emulated/address_space.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <utility>

#include "core/host_memory.hpp"
#include "linden/error.hpp"

namespace linden::emulated {
namespace {

// As a double it is a signalling NaN, which no kernel is given, so it marks pointers beyond doubt.
constexpr int address_bits = 48;
constexpr std::uintptr_t tag = 0xfff5;

std::uintptr_t bits(const void* address) { return std::bit_cast<std::uintptr_t>(address); }

}  // namespace

void* AddressSpace::reserve(std::size_t bytes, Memory memory) {
  const bool device = memory == Memory::device;
  if (device && bytes > free_bytes_) return nullptr;
  std::byte* start = nullptr;
  try {
    start = static_cast<std::byte*>(allocate_host(bytes + guard_bytes));
  } catch (const ResourceError&) {
    return nullptr;
  }
  if (device) free_bytes_ -= bytes;
  const std::uintptr_t address = bits(start) | (device ? tag << address_bits : 0);
  blocks_[address] = {.start = start, .bytes = bytes, .bytes_in_use = 0, .memory = memory};
  return std::bit_cast<void*>(address);
}

void AddressSpace::free(void* block) noexcept {
  const Reserved reserved = blocks_.extract(bits(block)).mapped();
  if (reserved.memory == Memory::device) free_bytes_ += reserved.bytes;
  release_host(reserved.start, reserved.bytes + guard_bytes);
}

std::span<std::byte> AddressSpace::lend(void* block, std::size_t bytes) {
  Reserved& reserved = blocks_.at(bits(block));
  reserved.bytes_in_use = bytes;
  return {reserved.start, bytes};
}

std::span<std::byte> AddressSpace::take_back(void* block) {
  Reserved& reserved = blocks_.at(bits(block));
  return {reserved.start, std::exchange(reserved.bytes_in_use, 0)};
}

const AddressSpace::Reserved* AddressSpace::find(const void* address, std::size_t bytes,
                                                 Memory memory) const {
  const auto after = blocks_.upper_bound(bits(address));
  if (after == blocks_.begin()) return nullptr;
  const auto& [start, reserved] = *std::prev(after);
  const bool inside = reserved.bytes_in_use > 0 && bits(address) - start + bytes <= reserved.bytes_in_use;
  return inside && reserved.memory == memory ? &reserved : nullptr;
}

bool AddressSpace::on_device(const void* address) { return bits(address) >> address_bits == tag; }

std::byte* AddressSpace::translate(const void* address, std::size_t bytes) const {
  if (!find(address, bytes, Memory::device)) return nullptr;
  return std::bit_cast<std::byte*>(bits(address) ^ tag << address_bits);
}

std::span<std::byte> AddressSpace::pinned_block(const void* address) const {
  const Reserved* reserved = find(address, 0, Memory::pinned);
  return reserved ? std::span(reserved->start, reserved->bytes_in_use) : std::span<std::byte>();
}

bool AddressSpace::on_host(const void* word) {
  // Smaller words may be counts; heaps and stacks lie higher.
  constexpr std::uintptr_t lowest = std::uintptr_t{1} << 40;
  if (bits(word) < lowest || bits(word) >> address_bits != 0) return false;
  static const std::uintptr_t page = sysconf(_SC_PAGESIZE);
  unsigned char resident = 0;
  return mincore(std::bit_cast<void*>(bits(word) / page * page), 1, &resident) == 0;
}

}  // namespace linden::emulated
