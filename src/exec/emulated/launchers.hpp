#pragma once

#include "exec/emulated/device.hpp"
#include "exec/gpu/launchers.hpp"

namespace linden::emulated {

template <class Kernel>
inline constexpr Launcher launcher_of = gpu::launch_kernel<Device, Kernel>;

}  // namespace linden::emulated
