#include "exec/host_backend.hpp"

#include <cstring>

#include "core/parallel.hpp"

namespace linden {

void* HostBackend::allocate(std::size_t bytes, Memory /*memory*/) {
  void* block = allocate_host(bytes);
  // Every floating-point value then reads as NaN, which exposes a use of unset memory.
  if (info_.kind == BackendInfo::Kind::reference) std::memset(block, 0xff, bytes);
  return block;
}

void HostBackend::release(void* block, std::size_t bytes, Memory /*memory*/) noexcept {
  release_host(block, bytes);
}

void HostBackend::copy(void* to, const void* from, std::size_t bytes, Direction /*direction*/) {
  const int parts = row_parts(static_cast<std::int64_t>(bytes / sizeof(double)));
  for_each_part(parts, [&](int part) {
    const std::size_t begin = bytes * part / parts, end = bytes * (part + 1) / parts;
    std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin, end - begin);
  });
}

}  // namespace linden
