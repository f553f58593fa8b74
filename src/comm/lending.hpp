#pragma once

#include <functional>

#include "comm/communicator.hpp"

namespace linden {

/// Runs `work` on the first rank alone; every rank throws if it does. Meanwhile the other ranks of that node
/// sleep, and the first has their threads and their processors. Nothing is lent if the `operations` are too
/// few to repay starting threads; every rank must give the same estimate. Collective.
void with_lent_cores(const Communicator& comm, double operations, const std::function<void()>& work);

}  // namespace linden
