#pragma once

#include "core/poll.hpp"
#include "graph/graph.hpp"

namespace linden {

/// A nested dissection ordering (George 1973), with minimum degree in the small parts: step k eliminates
/// vertex perm[k]. Vertex v stands for `weights[v]` rows. Parts are ordered in parallel, with the same result
/// on any number of threads.
HostVector<LocalIndex> parallel_dissection(const Graph& graph, std::span<const LocalIndex> weights,
                                           const Poll& poll = {});

}  // namespace linden
