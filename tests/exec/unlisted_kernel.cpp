// This program must not link: it launches a kernel that no kernel_list.cpp names.

#include "comm/kernels.hpp"
#include "exec/executor.hpp"

struct Unlisted {
  void operator()(linden::LocalIndex /*item*/) const {}
};

int main() {
  const linden::Executor executor = linden::Executor::reference();
  executor.map(1, linden::kernels::Gather<double>{});  // Listed, so the linker must not report it.
  executor.map(1, Unlisted{});
}
