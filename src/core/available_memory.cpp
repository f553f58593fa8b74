#include "core/available_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/cgroup.hpp"
#include "core/host_memory.hpp"
#include "core/page_pool.hpp"

namespace linden {
namespace {

constexpr std::size_t kib = 1024, unlimited = std::numeric_limits<std::size_t>::max();

std::size_t free_for_the_job() {
  static const ControlGroups groups;
  const auto on_node = kernel_number("/proc/meminfo", "MemAvailable:");
  return std::min(on_node ? *on_node * kib : unlimited, groups.free_bytes().value_or(unlimited));
}

std::size_t free_for_the_process() {
  std::size_t least = unlimited;
  for (const auto& [resource, label] : {std::pair{RLIMIT_DATA, "VmData:"}, std::pair{RLIMIT_AS, "VmSize:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::size_t most = limit.rlim_cur,
                      used = kernel_number("/proc/self/status", label).value_or(0) * kib;
    least = std::min(least, most - std::min(most, used));
  }
  return least;
}

}  // namespace

std::size_t share_of_host_bytes(int processes) {
  const std::size_t pooled = pooled_host_bytes();
  return std::min({free_for_the_job() / processes, free_for_the_process(), unlimited - pooled}) + pooled;
}

std::size_t available_host_bytes() { return share_of_host_bytes(1); }

}  // namespace linden
