#pragma once

#include <string_view>

#include "comm/communicator.hpp"
#include "linden/types.hpp"

namespace linden {

/// Refuses, naming `what`, unless the ranks can number `rows` rows and hold `bytes` between them.
/// The sizes are real numbers, so that an absurd claim cannot overflow. Collective.
void require_capacity(const Communicator& comm, std::string_view what, double rows, double bytes);

}  // namespace linden
