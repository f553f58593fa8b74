#pragma once

// The ranks and the executor behind a context or a layout.

#include <vector>

#include "linden/layout.hpp"

namespace linden {

class Communicator;
class Executor;
struct ContextOptions;

/// Collective.
Context context_on(const Communicator& comm, const ContextOptions& options);
/// For Linden's own use during a call: unlike a caller's context, it leaves the thread's settings alone.
Context cpu_context_within(const Context& outer, const Communicator& comm);
const Communicator& comm_of(const Context& context);
/// For a system of `rows` rows over all ranks. Only `auto` depends on the size. Collective.
const Executor& executor_for(const Context& context, GlobalIndex rows);

/// As `Layout`'s constructor. Collective.
Layout layout_on(const Executor& executor, const Communicator& comm, LocalIndex owned);
/// Every rank gives the same `Layout::starts`, or the same rows, so neither of these communicates.
Layout layout_from_starts(const Executor& executor, const Communicator& comm,
                          std::vector<GlobalIndex> starts);
Layout even_layout(const Executor& executor, const Communicator& comm, GlobalIndex rows);
const Communicator& comm_of(const Layout& layout);
const Executor& executor_of(const Layout& layout);

}  // namespace linden
