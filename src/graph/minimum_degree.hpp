#pragma once

#include "core/poll.hpp"
#include "graph/graph.hpp"

namespace linden {

/// The approximate minimum degree (AMD) ordering of Amestoy, Davis and Duff (1996): step k eliminates vertex
/// perm[k]. Vertex v stands for `weights[v]` rows. The last `halo` vertices count in the degrees, but are not
/// ordered (Pellegrini, Roman and Amestoy 2000).
HostVector<LocalIndex> minimum_degree(const Graph& graph, std::span<const LocalIndex> weights,
                                      LocalIndex halo = 0, const Poll& poll = {});

}  // namespace linden
