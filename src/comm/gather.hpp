#pragma once

#include "comm/communicator.hpp"

namespace linden {

/// Each rank's elements, one rank after the other, on the first rank; nothing on the others. Collective.
template <class Elements>
auto gather_to_first(const Communicator& comm, const Elements& mine) {
  std::vector<std::int64_t> counts(comm.size(), 0);
  counts[0] = std::ssize(mine);
  return comm.all_to_all<typename Elements::value_type>(mine, counts);
}

}  // namespace linden
