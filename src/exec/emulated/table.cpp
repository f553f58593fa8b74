// Every kernel, compiled for the emulator.

#include "exec/emulated/device.hpp"
#include "exec/gpu/launchers.hpp"

namespace linden::emulated {

void Device::add_kernels(KernelTable& table) { gpu::add_all_kernels<Device>(table); }

}  // namespace linden::emulated
