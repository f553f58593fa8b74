#include "exec/kernel_list.hpp"

#include "comm/kernels.hpp"

namespace linden::LINDEN_BACKEND {

void add_comm_kernels(KernelTable& table) {
  using namespace kernels;
  add<Gather<double>, Gather<float>, Gather<Complex>>(table);
}

}  // namespace linden::LINDEN_BACKEND
