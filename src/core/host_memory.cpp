#include "core/host_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "core/fail.hpp"
#include "core/zeroed.hpp"

namespace linden {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t smallest_mapped = huge_page / 2;

// Arrays that all start on a huge page would compete for the same cache sets when walked together.
constexpr std::size_t stagger_step = 4096 + 5 * cache_line;
constexpr std::size_t stagger_count = 16;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

std::size_t mapped_size(std::size_t bytes) {
  return round_up(bytes + stagger_count * stagger_step, huge_page);
}

void* map_huge(std::size_t bytes) {
  const std::size_t size = mapped_size(bytes);
  void* mapping = mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(mapping);
  const std::size_t lead = round_up(address, huge_page) - address;
  char* start = static_cast<char*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(start + size, huge_page - lead);
  // A huge page is cleared whole on first touch, so a last one that is mostly spare stays small.
  madvise(start, (bytes + huge_page / 2) / huge_page * huge_page, MADV_HUGEPAGE);
  static std::atomic<std::size_t> turn;
  return start + turn++ % stagger_count * stagger_step;
}

/// The number after `label` in a file of the kernel's; with no label, its first number.
std::optional<std::size_t> number_in(const char* path, const std::string& label = "") {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

void* allocate_host(std::size_t bytes) {
  void* memory = nullptr;
  if (bytes < smallest_mapped) {
    memory = std::aligned_alloc(cache_line, round_up(bytes + 1, cache_line));
  } else if (bytes < std::numeric_limits<std::size_t>::max() / 2) {
    memory = map_huge(bytes);
  }
  if (!memory) {
    fail<ResourceError>("out of memory: {} MiB more are needed and {} MiB are free", (bytes >> 20) + 1,
                        available_host_bytes() >> 20);
  }
  return memory;
}

bool arrives_cleared(std::size_t bytes) { return bytes >= smallest_mapped; }

void release_host(void* memory, std::size_t bytes) noexcept {
  if (bytes < smallest_mapped) {
    std::free(memory);
  } else {
    munmap(static_cast<char*>(memory) - reinterpret_cast<std::uintptr_t>(memory) % huge_page,
           mapped_size(bytes));
  }
}

std::size_t available_host_bytes() {
  constexpr std::size_t kib = 1024;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  const auto allow = [&](std::size_t limit, std::size_t used) {
    least = std::min(least, limit - std::min(limit, used));
  };
  if (const auto free = number_in("/proc/meminfo", "MemAvailable:")) allow(*free * kib, 0);
  if (const auto limit = number_in("/sys/fs/cgroup/memory.max")) {
    allow(*limit, number_in("/sys/fs/cgroup/memory.stat", "anon").value_or(0));
  }
  for (const auto& [resource, label] : {std::pair{RLIMIT_DATA, "VmData:"}, std::pair{RLIMIT_AS, "VmSize:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      allow(limit.rlim_cur, number_in("/proc/self/status", label).value_or(0) * kib);
    }
  }
  return least;
}

}  // namespace linden
