#include "exec/kernel_list.hpp"

#include "sampling/kernels/normals.hpp"
#include "sampling/kernels/point_formula.hpp"

#if defined(LINDEN_SIMD_LEVEL)
#include "solve/batch/kernels/simd.hpp"
#endif

namespace linden::LINDEN_BACKEND {

void add_sampling_kernels(KernelTable& table) {
  using namespace kernels;
  add<BatchNormals, BatchFormula>(table);
}

}  // namespace linden::LINDEN_BACKEND
