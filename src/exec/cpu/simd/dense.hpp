#pragma once

#include "exec/backend.hpp"

namespace linden::LINDEN_SIMD_LEVEL {

void add_dense_kernels(KernelTable& table);

}  // namespace linden::LINDEN_SIMD_LEVEL
