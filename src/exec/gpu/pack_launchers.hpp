#pragma once

#include "exec/gpu/launchers.hpp"
#include "kernels/assembly/all.hpp"

namespace linden::gpu {

/// The kernels of finite-element assembly. They are slow to compile, so they have a header of their own.
template <class Device>
void add_pack_kernels(KernelTable& table) {
  Registrar<Device> registrar{table};
  kernels::visit(registrar, kernels::PackKernels{});
  kernels::visit(registrar, kernels::TunedPackKernels{});
}

}  // namespace linden::gpu
