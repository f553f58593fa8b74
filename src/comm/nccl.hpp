#pragma once

#include "comm/communicator.hpp"
#include "exec/executor.hpp"

struct ncclComm;

namespace linden {

/// Sums over the ranks on each one's CUDA stream, so that the host need not wait. NCCL is loaded
/// on demand. This has been compiled, but has not run on a GPU.
class Nccl {
 public:
  /// Every rank needs a CUDA device of its own. Collective; a failure is thrown on all ranks.
  Nccl(const Communicator& comm, Executor executor);
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  ~Nccl();

  /// `values` are in the device's memory. Collective.
  void start_sum(double* values, std::size_t count) const;

 private:
  Executor executor_;
  ncclComm* group_ = nullptr;
};

}  // namespace linden
