// Packs of elements, on SIMD lanes.

#include <typeinfo>

#include "exec/cpu/simd_lanes.hpp"
#include "kernels/assembly/all.hpp"

namespace linden::LINDEN_SIMD_LEVEL {
namespace {

template <class Kernel>
void launch_packs(const void* bytes, const Launch& launch) {
  run_on_lanes(unpack<Kernel>(bytes), launch);
}

template <class... Kernels>
void add(KernelTable& table, kernels::List<Kernels...> /*list*/) {
  (table.add(typeid(Kernels).name(), launch_packs<Kernels>), ...);
}

}  // namespace

void add_pack_kernels(KernelTable& table) {
  add(table, kernels::PackKernels{});
  add(table, kernels::TunedPackKernels{});
}

}  // namespace linden::LINDEN_SIMD_LEVEL
