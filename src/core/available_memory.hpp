#pragma once

#include <cstddef>

namespace linden {

/// As `available_host_bytes`, for one of `processes` that share equally what the node and the control group
/// have free. A resource limit is the process's own.
std::size_t share_of_host_bytes(int processes);

}  // namespace linden
