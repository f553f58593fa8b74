#pragma once

#include "comm/communicator.hpp"
#include "core/available_memory.hpp"

namespace linden {

/// The bytes that this rank may still take, if the other ranks on its node take as many. Collective.
inline double available_bytes_per_rank(const Communicator& comm) {
  return static_cast<double>(share_of_host_bytes(comm.split_by_node().size()));
}

}  // namespace linden
