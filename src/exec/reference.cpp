#include "exec/executor.hpp"
#include "exec/host_backend.hpp"
#include "exec/launching.hpp"
#include "kernels/all.hpp"
#include "kernels/assembly/all.hpp"
#include "kernels/batch/all.hpp"

namespace linden {
namespace {

template <class Kernel>
void run_in_order(const void* bytes, const Launch& launch) {
  const Kernel kernel = prepared(unpack<Kernel>(bytes));
  if constexpr (std::is_void_v<ResultOf<Kernel>>) {
    for (LocalIndex i = 0; i < launch.size; ++i) kernel(i);
  } else {
    ResultOf<Kernel> total{};
    for (LocalIndex i = 0; i < launch.size; ++i) combine_into(total, kernel(i));
    deliver(total, launch);
  }
}

struct Registrar {
  KernelTable& table;
  template <class Kernel>
  void add() {
    table.add(typeid(Kernel).name(), run_in_order<Kernel>);
  }
};

void add_kernels(KernelTable& table) {
  Registrar registrar{table};
  kernels::visit_kernels(registrar);
  kernels::visit(registrar, kernels::PackKernels{});
  kernels::visit(registrar, kernels::BatchKernels{});
}

}  // namespace

Executor Executor::reference() {
  return Executor(std::make_unique<HostBackend>(
      BackendInfo{.name = "reference", .detail = "plain loops", .kind = BackendInfo::Kind::reference},
      add_kernels));
}

}  // namespace linden
