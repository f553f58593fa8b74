#pragma once

#include <functional>

#include "comm/communicator.hpp"

namespace linden {

/// Runs `work`, and returns false if its orderings and factorizations were abandoned, `max_seconds` after the
/// first began; 0 is no limit. The Cancelled of a caller's own CancellationScope passes through. Collective.
bool factors_in_time(const Communicator& comm, double max_seconds, const std::function<void()>& work);

}  // namespace linden
