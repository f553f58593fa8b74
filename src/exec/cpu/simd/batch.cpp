// Batches of systems, with a system in each SIMD lane.

#include <typeinfo>

#include "exec/cpu/simd/threads.hpp"
#include "exec/cpu/simd_lanes.hpp"
#include "kernels/batch/all.hpp"

namespace linden::LINDEN_SIMD_LEVEL {
namespace {

template <class Kernel>
void launch_batch(const void* bytes, const Launch& launch) {
  constexpr Offset least_per_thread = 1024;
  const Offset pieces = launch.size / kernels::batch_lanes;
  const int threads = omp_in_parallel() ? 1 : omp_get_max_threads();
  const int parts = pieces < least_per_thread * threads ? 1 : threads;
  run_parts(parts, launch, [&](int part) {
    const Kernel kernel = unpack<Kernel>(bytes);
    const Offset begin = pieces * part / parts, end = pieces * (part + 1) / parts;
    for (auto group = static_cast<int>(begin / kernel.items); Offset{group} * kernel.items < end; ++group) {
      const Offset before = Offset{group} * kernel.items;
      const auto last = static_cast<LocalIndex>(kernels::smaller<Offset>(end - before, kernel.items));
      for (auto item = static_cast<LocalIndex>(kernels::larger<Offset>(begin - before, 0)); item < last;
           ++item) {
        for (int lane = 0; lane < kernels::batch_lanes; lane += SimdLanes::width)
          kernel.template run<SimdLanes>({group, item, lane});
      }
    }
  });
}

template <class... Kernels>
void add(KernelTable& table, kernels::List<Kernels...> /*list*/) {
  (table.add(typeid(Kernels).name(), launch_batch<Kernels>), ...);
}

}  // namespace

void add_batch_kernels(KernelTable& table) { add(table, kernels::BatchKernels{}); }

}  // namespace linden::LINDEN_SIMD_LEVEL
