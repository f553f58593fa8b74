#include "comm/exchange_options.hpp"

#include "core/options.hpp"

namespace linden {

void ExchangeOptions::describe(OptionReader& v) {
  v("order", order, {"overlapped", "plain"},
    "Exchange ghosts while the owned block is multiplied, or before, for comparison");
  v("messages", messages, {"persistent", "nonblocking", "alltoallv"},
    "Persistent or fresh point-to-point messages, or MPI_Ialltoallv");
  v("buffers", buffers, {"auto", "staged", "device"},
    "Copy a device's ghosts through the host, or hand its memory to MPI; auto does that if MPI says it can");
  v("reductions", reductions, {"mpi", "nccl"}, "What sums dot products over the ranks; nccl is for cuda");
}

}  // namespace linden
