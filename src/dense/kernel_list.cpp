#include "exec/kernel_list.hpp"

#if defined(LINDEN_SIMD_LEVEL)
#include "dense/simd.hpp"
#elif defined(LINDEN_GPU)
#include "dense/gpu_kernels.hpp"
#endif

namespace linden::LINDEN_BACKEND {

void add_dense_kernels([[maybe_unused]] KernelTable& table) {
  using namespace kernels;
#if defined(LINDEN_SIMD_LEVEL)
  add_for_each_scalar<DenseKernels>(table);
  add<Trsm<double>, Trsm<float>, PeakLoop<double>, PeakLoop<float>>(table);
#elif defined(LINDEN_GPU)
  add<TiledGemm<double>, TiledGemm<float>, TiledGemm<Complex>, MoveRows>(table);
#endif
}

}  // namespace linden::LINDEN_BACKEND
