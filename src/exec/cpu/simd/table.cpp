// The kernels that are written once, run on all threads of a processor.

#include <typeinfo>

#include "exec/cpu/simd/dense.hpp"
#include "exec/cpu/simd/sink.hpp"
#include "kernels/all.hpp"

namespace linden::LINDEN_SIMD_LEVEL {
namespace {

template <class Kernel>
constexpr LocalIndex grain() {
  if constexpr (requires { Kernel::grain; }) return Kernel::grain;
  return 8192;
}

template <class Kernel>
void run_on_threads(const void* bytes, const Launch& launch) {
  int parts = launch.size / grain<Kernel>();
  if (parts > omp_get_max_threads()) parts = omp_get_max_threads();
  parts = parts < 1 ? 1 : parts > most_parts ? most_parts : parts;
  const auto cut = [&](int part) {
    constexpr LocalIndex whole_lines = grain<Kernel>() < 64 ? 1 : 16;
    return part == parts ? launch.size
                         : LocalIndex(Offset(launch.size) * part / parts / whole_lines * whole_lines);
  };
  run_parts(parts, launch, [&](int part) {
    const Kernel kernel = prepared(unpack<Kernel>(bytes));
    const LocalIndex begin = cut(part), end = cut(part + 1);
    if constexpr (std::is_void_v<ResultOf<Kernel>>) {
#pragma omp simd
      for (LocalIndex i = begin; i < end; ++i) kernel(i);
    } else {
      return reduce_range(begin, end, kernel);
    }
  });
}

struct Registrar {
  KernelTable& table;
  template <class Kernel>
  void add() {
    table.add(typeid(Kernel).name(), run_on_threads<Kernel>);
  }
};

}  // namespace

void add_batch_kernels(KernelTable& table);  // In batch.cpp.

void add_kernels(KernelTable& table) {
  Registrar registrar{table};
  kernels::visit_kernels(registrar);
  add_csr_products(table);
  add_sliced_products(table);
  add_diagonal_products(table);
  add_blocked_products(table);
  add_coo_products(table);
  add_pack_kernels(table);
  add_dense_kernels(table);
  add_batch_kernels(table);
}

}  // namespace linden::LINDEN_SIMD_LEVEL
