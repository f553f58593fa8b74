#include "comm/placement.hpp"

#if LINDEN_WITH_HWLOC
#include <hwloc.h>
#endif

#include <algorithm>
#include <memory>

namespace linden {
namespace {

constexpr int mask_bits = 64;

std::uint64_t near_devices([[maybe_unused]] std::span<const gpu::DeviceInfo> devices) {
  std::uint64_t near = 0;
#if LINDEN_WITH_HWLOC
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return 0;
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> cores(hwloc_bitmap_alloc(),
                                                                        hwloc_bitmap_free);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_load(topology) != 0 ||
      hwloc_get_cpubind(topology, cores.get(), HWLOC_CPUBIND_PROCESS) != 0)
    return 0;
  for (int k = 0; k < std::min<int>(devices.size(), mask_bits); ++k) {
    hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology, devices[k].pci_address.c_str());
    if (device &&
        hwloc_bitmap_intersects(hwloc_get_non_io_ancestor_obj(topology, device)->cpuset, cores.get()))
      near |= std::uint64_t{1} << k;
  }
#endif
  return near;
}

}  // namespace

DeviceView view_devices(std::span<const gpu::DeviceInfo> devices) {
  // Reading the topology takes a while, and with one device it decides nothing.
  return {.count = static_cast<int>(devices.size()), .near = devices.size() > 1 ? near_devices(devices) : 0};
}

std::vector<int> place_ranks(std::span<const DeviceView> ranks) {
  std::vector<int> placed(ranks.size(), -1), load;
  int users = 0;
  for (const DeviceView& view : ranks) {
    users += view.count > 0;
    if (view.count > std::ssize(load)) load.resize(view.count);
  }
  // In turn t, a device takes its t-th rank: a near one if any is left, else any. Ranks that are
  // near nothing so come out in order.
  for (int turn = 0; users > 0; ++turn) {
    for (const bool only_near : {true, false}) {
      for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
        for (int device = 0; device < ranks[rank].count && placed[rank] < 0; ++device) {
          const bool near = device < mask_bits && (ranks[rank].near >> device & 1) != 0;
          if (load[device] > turn || (only_near && !near)) continue;
          placed[rank] = device;
          ++load[device];
          --users;
        }
      }
    }
  }
  return placed;
}

}  // namespace linden
