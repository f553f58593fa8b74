#include "comm/cores.hpp"

#if LINDEN_WITH_HWLOC
#include <hwloc.h>
#endif
#include <omp.h>

#include <algorithm>

namespace linden {
namespace {

/// The allowed processors of each core, with cores that share a cache next to each other.
std::vector<std::vector<int>> allowed_cores([[maybe_unused]] const cpu_set_t& allowed) {
  std::vector<std::vector<int>> cores;
#if LINDEN_WITH_HWLOC
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return {};
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  if (hwloc_topology_load(topology) != 0) return {};
  hwloc_obj_t last_core = nullptr;
  for (hwloc_obj_t unit = nullptr; (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));) {
    if (unit->os_index >= CPU_SETSIZE || !CPU_ISSET(unit->os_index, &allowed)) continue;
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
    if (!core || core != last_core) cores.emplace_back();
    cores.back().push_back(static_cast<int>(unit->os_index));
    last_core = core;
  }
#endif
  return cores;
}

cpu_set_t allowed_processors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
  return allowed;
}

}  // namespace

int whole_cores(const Communicator& node) {
  const cpu_set_t mine = allowed_processors();
  const auto sharers = std::ranges::count_if(
      node.all_gather(mine), [&](const cpu_set_t& theirs) { return CPU_EQUAL(&theirs, &mine); });
  const auto cores = omp_get_proc_bind() == omp_proc_bind_false ? std::ssize(allowed_cores(mine)) : 0;
  return cores == 0 ? 0 : static_cast<int>(std::max<std::ptrdiff_t>(cores / sharers, 1));
}

std::vector<int> cores_for_threads(const Communicator& node, int threads) {
  struct Claim {
    cpu_set_t allowed;
    int threads;
  } mine{allowed_processors(), threads};
  const std::vector<Claim> claims = node.all_gather(mine);
  if (omp_get_proc_bind() != omp_proc_bind_false) return {};

  int before = 0, total = 0;
  for (int rank = 0; rank < node.size(); ++rank) {
    cpu_set_t common;
    CPU_AND(&common, &claims[rank].allowed, &mine.allowed);
    if (CPU_COUNT(&common) == 0) continue;
    if (!CPU_EQUAL(&claims[rank].allowed, &mine.allowed)) return {};
    total += claims[rank].threads;
    if (rank < node.rank()) before += claims[rank].threads;
  }
  const std::vector<std::vector<int>> cores = allowed_cores(mine.allowed);
  if (total < std::ssize(cores)) return {};
  std::vector<int> processors;
  int spare = total - static_cast<int>(cores.size());
  for (const std::vector<int>& core : cores) {
    const int more = std::min(spare, static_cast<int>(core.size()) - 1);
    processors.insert(processors.end(), core.begin(), core.begin() + 1 + more);
    spare -= more;
  }
  if (spare > 0) return {};
  return {processors.begin() + before, processors.begin() + before + threads};
}

Pinned::Pinned(int processor) {
  if (processor < 0 || sched_getaffinity(0, sizeof before_, &before_) != 0) return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(processor, &one);
  pinned_ = sched_setaffinity(0, sizeof one, &one) == 0;
}

Pinned::~Pinned() {
  if (pinned_) sched_setaffinity(0, sizeof before_, &before_);
}

}  // namespace linden
