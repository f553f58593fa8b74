#pragma once

#include <functional>

namespace linden {

/// Long set-up work calls this many times a second, from any of its threads and perhaps from several at once.
/// To interrupt the work, it throws. It may be empty.
using Poll = std::function<void()>;

/// Asks the calling thread's CancellationScopes, and is empty if it has none. It must not outlive them.
Poll current_poll();

/// Only a scope's own thread may ask it. While that waits for its team, it calls this to ask for the others.
void answer_polls();

}  // namespace linden
