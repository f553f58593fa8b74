#include "exec/executor.hpp"
#include "exec/host_backend.hpp"

namespace linden {

namespace reference {
void add_kernels(KernelTable& table);  // Generated from the folders' kernel lists.
}

Executor Executor::reference() {
  return Executor(std::make_unique<HostBackend>(
      BackendInfo{.name = "reference", .detail = "plain loops", .kind = BackendInfo::Kind::reference},
      reference::add_kernels));
}

}  // namespace linden
