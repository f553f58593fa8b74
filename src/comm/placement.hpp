#pragma once

// Which of a node's devices each of its ranks takes.

#include <cstdint>
#include <span>
#include <vector>

#include "exec/gpu/driver.hpp"

namespace linden {

/// What one rank sees.
struct DeviceView {
  int count = 0;
  std::uint64_t near = 0;  ///< A bit for each device that is attached beside the rank's cores.
};

/// Without hwloc, or where the topology does not tell, no device is near.
DeviceView view_devices(std::span<const gpu::DeviceInfo> devices);

/// A device for each rank of a node: a near one unless others would then stand idle, and with none
/// near, the rank's number modulo the count. A rank that sees no device gets -1.
std::vector<int> place_ranks(std::span<const DeviceView> ranks);

}  // namespace linden
