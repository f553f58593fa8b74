// Every kernel, compiled for the emulator.

#include "exec/emulated/device.hpp"
#include "exec/gpu/launchers.hpp"

namespace linden::emulated {

void add_pack_kernels(KernelTable& table);   // In pack_table.cpp.
void add_batch_kernels(KernelTable& table);  // In batch_table.cpp.

void Device::add_kernels(KernelTable& table) {
  gpu::add_all_kernels<Device>(table);
  add_pack_kernels(table);
  add_batch_kernels(table);
}

}  // namespace linden::emulated
