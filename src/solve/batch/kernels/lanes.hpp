#pragma once

// A batch is many systems of one shape, in groups of eight. A group's numbers lie as [row][lane], so a
// processor takes a row of all eight in one register, and a device's threads read whole sectors.
//
// A batch kernel has `items`, the pieces of work in one group, and `run<L>(place)`, which does one piece for
// `L::width` lanes; see exec/lanes.hpp. Lanes never meet, so a system's bits do not depend on
// its neighbours.

#include "exec/lanes.hpp"

namespace linden::kernels {

inline constexpr int batch_lanes = 8;

struct BatchPlace {
  int group;
  LocalIndex item;
  int lane;  ///< The first.
};

/// Some lanes of one group, row by row.
template <class Real, int Stride = batch_lanes>
struct LaneRows {
  double* first;
  LINDEN_HOST_DEVICE Real& operator[](Offset row) const {
    return *reinterpret_cast<Real*>(first + row * Stride);
  }
  LINDEN_HOST_DEVICE LaneRows from(Offset row) const { return {first + row * Stride}; }
};

/// `rows` numbers for each system.
struct BatchView {
  double* data = nullptr;
  Offset rows = 0;

  /// If `Shared`, the numbers are stored once, for all systems.
  template <class L, bool Shared = false>
  LINDEN_HOST_DEVICE auto at(const BatchPlace& place) const {
    if constexpr (Shared) {
      return LaneRows<double, 1>{data};
    } else {
      return LaneRows<typename L::Real>{data + place.group * rows * batch_lanes + place.lane};
    }
  }
};

/// The call operator of a batch kernel, for back ends without SIMD.
template <class Kernel>
LINDEN_HOST_DEVICE void run_one_lane(const Kernel& kernel, LocalIndex index) {
  const LocalIndex piece = index / batch_lanes;
  kernel.template run<OneLane>({piece / kernel.items, piece % kernel.items, index % batch_lanes});
}

}  // namespace linden::kernels
