#include "harness.hpp"

#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>

#include "core/available_memory.hpp"
#include "core/host_memory.hpp"
#include "core/zeroed.hpp"

namespace linden {

// These stand in for core/host_memory.cpp. The sanitizer then sees every block, and the machine seems
// small, so a reader that allocates on a header's word passes libFuzzer's limit on one allocation.
void* allocate_host(std::size_t bytes) { return ::operator new(bytes, std::align_val_t{64}); }
void release_host(void* memory, std::size_t /*bytes*/) noexcept {
  ::operator delete(memory, std::align_val_t{64});
}
bool request_cleared(std::size_t /*bytes*/) { return false; }
std::size_t available_host_bytes() { return std::size_t{16} << 20; }
std::size_t share_of_host_bytes(int /*processes*/) { return available_host_bytes(); }

namespace {

/// An input that takes this much processor time is a finding.
void limit_time() {
  constexpr itimerval limit{.it_value = {.tv_sec = 10}};
  std::signal(SIGVTALRM, [](int /*signal*/) { std::abort(); });
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

}  // namespace
}  // namespace linden

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(file);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  linden::limit_time();
  linden::fuzz::may_refuse(
      [&] { linden::fuzz::try_input({reinterpret_cast<const char*>(data), size}, path); });
  return 0;
}
