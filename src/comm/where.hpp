#pragma once

// The ranks and the executor behind a context or a layout.

#include "linden/layout.hpp"

namespace linden {

class Communicator;
class Executor;
struct ContextOptions;

/// Collective.
Context context_on(const Communicator& comm, const ContextOptions& options);
const Communicator& comm_of(const Context& context);
/// For a system of `rows` rows over all ranks. Only `auto` depends on the size. Collective.
const Executor& executor_for(const Context& context, GlobalIndex rows);

/// As `Layout`'s constructor and `Layout::even`. Collective.
Layout layout_on(const Executor& executor, const Communicator& comm, LocalIndex owned);
Layout even_layout(const Executor& executor, const Communicator& comm, GlobalIndex rows);
const Communicator& comm_of(const Layout& layout);
const Executor& executor_of(const Layout& layout);

}  // namespace linden
