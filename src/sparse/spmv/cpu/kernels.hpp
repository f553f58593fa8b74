#pragma once

// What the CPU's hand-tuned SpMV kernels share. A matrix is cut into parts, one for each thread, and a
// launch's size is the number of parts. Given a `result`, a kernel also leaves x'y there.

#include "exec/backend.hpp"
#include "sparse/spmv/kernels.hpp"

namespace linden::kernels {

/// Rows that the SIMD formats handle at once, whatever the width of the registers.
inline constexpr int slice_rows = 16;

}  // namespace linden::kernels
