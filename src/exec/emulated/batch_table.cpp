// The kernels on batches, compiled for the emulator.

#include "exec/emulated/device.hpp"
#include "exec/gpu/batch_launchers.hpp"

namespace linden::emulated {

void add_batch_kernels(KernelTable& table) { gpu::add_batch_kernels<Device>(table); }

}  // namespace linden::emulated
