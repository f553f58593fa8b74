#pragma once

// For a folder's kernel_list.cpp, which names the kernels that the folder defines. That file is compiled
// once for each back end, with LINDEN_BACKEND as the back end's namespace and one of these defined:
//   LINDEN_REFERENCE     plain loops;
//   LINDEN_SIMD_LEVEL    the CPU, at one SIMD level;
//   LINDEN_GPU           a device or the emulator.
// A back end defines `launcher_of<Kernel>` in its namespace; a vendor's platform does so before this point.

#include <typeinfo>

#include "exec/arithmetic.hpp"
#include "exec/backend.hpp"

#if defined(LINDEN_REFERENCE)
#include "exec/reference/launchers.hpp"
#elif defined(LINDEN_SIMD_LEVEL)
#include "exec/cpu/launchers.hpp"
#elif defined(LINDEN_EMULATED)
#include "exec/emulated/launchers.hpp"
#endif

namespace linden {

template <class Kernel>
[[gnu::used]] const std::type_info& ListedKernel<Kernel>::type = typeid(Kernel);

}  // namespace linden

namespace linden::LINDEN_BACKEND {

template <class... Kernels>
void add(KernelTable& table, kernels::List<Kernels...> /*list*/ = {}) {
  (table.add(ListedKernel<Kernels>::type, launcher_of<Kernels>), ...);
}

template <template <class> class ListOf>
void add_for_each_real(KernelTable& table) {
  add(table, ListOf<double>{});
  add(table, ListOf<float>{});
}

template <template <class> class ListOf>
void add_for_each_scalar(KernelTable& table) {
  add_for_each_real<ListOf>(table);
  add(table, ListOf<kernels::Complex>{});
}

}  // namespace linden::LINDEN_BACKEND
