#include "comm/cores.hpp"

#if LINDEN_WITH_HWLOC
#include <hwloc.h>
#endif
#include <omp.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>

namespace linden {
namespace {

/// Reading the topology takes milliseconds, and a tenth of a second on a large node, so it is done once.
std::vector<Core> allowed_cores(const cpu_set_t& allowed) {
  static const std::vector<Core> all = read_cores();
  std::vector<Core> cores = all;
  for (Core& core : cores)
    std::erase_if(core.processors, [&](int processor) { return !CPU_ISSET(processor, &allowed); });
  std::erase_if(cores, [](const Core& core) { return core.processors.empty(); });
  return cores;
}

/// The threads of all the ranks that may use the same processors as this one.
struct Sharing {
  cpu_set_t allowed;
  int before = 0;  ///< Those of lower ranks.
  int total = 0;

  template <class Item>
  std::vector<Item> own(const std::vector<Item>& all, int threads) const {
    if (all.empty()) return {};
    return {all.begin() + before, all.begin() + before + threads};
  }
};

/// Empty if another rank may use only some of the processors, or if OpenMP's settings bind the threads.
std::optional<Sharing> find_sharing(const Communicator& node, int threads) {
  struct Claim {
    cpu_set_t allowed;
    int threads;
  } mine{allowed_processors(), threads};
  const std::vector<Claim> claims = node.all_gather(mine);
  if (omp_get_proc_bind() != omp_proc_bind_false) return std::nullopt;

  Sharing sharing{mine.allowed};
  for (int rank = 0; rank < node.size(); ++rank) {
    cpu_set_t common;
    CPU_AND(&common, &claims[rank].allowed, &mine.allowed);
    if (CPU_COUNT(&common) == 0) continue;
    if (!CPU_EQUAL(&claims[rank].allowed, &mine.allowed)) return std::nullopt;
    sharing.total += claims[rank].threads;
    if (rank < node.rank()) sharing.before += claims[rank].threads;
  }
  return sharing;
}

/// A processor for each thread, taking whole cores before their second threads. Empty unless every core gets
/// a thread, and no processor gets two.
std::vector<int> fill_cores(const std::vector<Core>& cores, int threads) {
  if (threads < std::ssize(cores)) return {};
  std::vector<int> processors;
  int spare = threads - static_cast<int>(cores.size());
  for (const Core& core : cores) {
    const int more = std::min(spare, static_cast<int>(core.processors.size()) - 1);
    processors.insert(processors.end(), core.processors.begin(), core.processors.begin() + 1 + more);
    spare -= more;
  }
  return spare > 0 ? std::vector<int>() : processors;
}

}  // namespace

std::vector<Core> read_cores() {
  std::vector<Core> cores;
#if LINDEN_WITH_HWLOC
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return {};
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  if (hwloc_topology_load(topology) != 0) return {};
  hwloc_obj_t last_core = nullptr, last_domain = nullptr;
  int domains = 0;
  for (hwloc_obj_t unit = nullptr; (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));) {
    if (unit->os_index >= CPU_SETSIZE) continue;
    hwloc_obj_t domain = unit;
    while (domain->parent && domain->type != HWLOC_OBJ_L3CACHE && domain->memory_arity == 0)
      domain = domain->parent;
    if (domain != last_domain) ++domains;
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
    if (!core || core != last_core) cores.push_back({.domain = domains - 1});
    cores.back().processors.push_back(static_cast<int>(unit->os_index));
    last_core = core;
    last_domain = domain;
  }
#endif
  return cores;
}

std::vector<cpu_set_t> spread_over_domains(const std::vector<Core>& cores, int threads) {
  if (cores.empty() || cores.front().domain == cores.back().domain) return {};
  std::map<int, cpu_set_t> processors_of_domain;
  std::map<int, int> domain_of_processor;
  for (const Core& core : cores) {
    for (const int processor : core.processors) {
      cpu_set_t& set = processors_of_domain[core.domain];
      CPU_SET(processor, &set);
      domain_of_processor[processor] = core.domain;
    }
  }
  std::vector<cpu_set_t> sets;
  for (const int processor : fill_cores(cores, threads))
    sets.push_back(processors_of_domain[domain_of_processor[processor]]);
  return sets;
}

int whole_cores(const Communicator& node) {
  const cpu_set_t mine = allowed_processors();
  const auto sharers = std::ranges::count_if(
      node.all_gather(mine), [&](const cpu_set_t& theirs) { return CPU_EQUAL(&theirs, &mine); });
  const auto cores = omp_get_proc_bind() == omp_proc_bind_false ? std::ssize(allowed_cores(mine)) : 0;
  return cores == 0 ? 0 : static_cast<int>(std::max<std::ptrdiff_t>(cores / sharers, 1));
}

std::vector<int> cores_for_threads(const Communicator& node, int threads) {
  const std::optional<Sharing> sharing = find_sharing(node, threads);
  if (!sharing) return {};
  return sharing->own(fill_cores(allowed_cores(sharing->allowed), sharing->total), threads);
}

std::vector<cpu_set_t> domains_for_threads(const Communicator& node, int threads) {
  constexpr int smallest_domain = 4;  // So few processors are not worth reading the topology for.
  const std::optional<Sharing> sharing = find_sharing(node, threads);
  if (!sharing || threads == 1 || CPU_COUNT(&sharing->allowed) <= smallest_domain) return {};
  return sharing->own(spread_over_domains(allowed_cores(sharing->allowed), sharing->total), threads);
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
