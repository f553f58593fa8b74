#include "exec/kernel_list.hpp"

#include "sparse/spmv/kernels.hpp"
#include "sparse/vector_kernels.hpp"

#if defined(LINDEN_SIMD_LEVEL)
#include "sparse/spmv/bsr/simd.hpp"
#include "sparse/spmv/coo/simd.hpp"
#include "sparse/spmv/csr/simd.hpp"
#include "sparse/spmv/dia/simd.hpp"
#include "sparse/spmv/sell/simd.hpp"
#elif defined(LINDEN_GPU)
#include "sparse/device/ghosted_kernels.hpp"
#include "sparse/device/import_kernels.hpp"
#include "sparse/device/spgemm_kernels.hpp"
#include "sparse/spmv/coo/gpu_kernels.hpp"
#include "sparse/spmv/csr/gpu_kernels.hpp"
#include "sparse/spmv/gpu/ghost_kernels.hpp"
#include "sparse/spmv/sell/conversion_kernels.hpp"
#include "sparse/spmv/sell/gpu_kernels.hpp"
#include "sparse/survey_kernels.hpp"
#endif

namespace linden::LINDEN_BACKEND {

void add_sparse_kernels(KernelTable& table) {
  using namespace kernels;
  add_for_each_scalar<VectorKernels>(table);
  add<Scale<double, float>, Scale<float, double>, WidenDot>(table);
  add_for_each_scalar<SpmvKernels>(table);
#if defined(LINDEN_SIMD_LEVEL)
  add<CsrSpmv<double>, CsrSpmv<float>, CsrSpmv<Complex>>(table);
  add<CooSpmv<double>, CooSpmv<float>, CooSpmv<Complex>>(table);
  add<SellSpmv<double>, SellSpmv<float>>(table);
  add<BsrSpmv<double>, BsrSpmv<float>>(table);
  add<DiaSpmv<double>, DiaSpmv<float>>(table);
#elif defined(LINDEN_GPU)
  add_for_each_scalar<GpuCsrKernels>(table);
  add_for_each_scalar<GpuSellKernels>(table);
  add<CooSegmentedSpmv<double>, CooSegmentedSpmv<float>, CooSegmentedSpmv<Complex>>(table);
  add<JoinPieces<double>, JoinPieces<float>, JoinPieces<Complex>>(table);
  add_for_each_scalar<GpuGhostKernels>(table);
  add(table, PrimitiveKernels{});
  add(table, CompactionKernels{});
  add<Gather<LocalIndex>, Gather<std::uint64_t>, MarkGhostColumns, CountBins, LongestRow>(table);
  add_for_each_real<GhostedKernels>(table);
  add_for_each_scalar<ImportKernels>(table);
  add_for_each_scalar<SurveyKernels>(table);
  add_for_each_scalar<PermutationKernels>(table);
  add(table, SpgemmKernels{});
  add(table, SlicePlanKernels{});
  add_for_each_scalar<SliceValueKernels>(table);
#endif
}

}  // namespace linden::LINDEN_BACKEND
