// The kernels of assembly, compiled for the emulator.

#include "exec/emulated/device.hpp"
#include "exec/gpu/pack_launchers.hpp"

namespace linden::emulated {

void add_pack_kernels(KernelTable& table) { gpu::add_pack_kernels<Device>(table); }

}  // namespace linden::emulated
