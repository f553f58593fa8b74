#include "exec/kernel_list.hpp"

#include "bench/kernels.hpp"

namespace linden::LINDEN_BACKEND {

void add_bench_kernels(KernelTable& table) {
  using namespace kernels;
  add<MultiplyAdds<double>, MultiplyAdds<float>>(table);
}

}  // namespace linden::LINDEN_BACKEND
