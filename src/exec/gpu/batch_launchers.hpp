#pragma once

#include "exec/gpu/launchers.hpp"
#include "kernels/batch/all.hpp"

namespace linden::gpu {

template <class Device>
void add_batch_kernels(KernelTable& table) {
  Registrar<Device> registrar{table};
  kernels::visit(registrar, kernels::BatchKernels{});
}

}  // namespace linden::gpu
