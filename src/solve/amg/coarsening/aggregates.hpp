#pragma once

#include "solve/amg/coarsening/strength.hpp"

namespace linden {

// Each gives, for every owned node, the global index of its aggregate's root, or -1 if the node
// needs no coarse grid. Aggregates may span threads and ranks. Collective.

/// A root and its strong neighbours, and then whatever is left beside them (Vaněk, Mandel and
/// Brezina 1996).
HostVector<GlobalIndex> aggregate_neighbourhoods(const Strength& strength);

/// Pairs of strongly coupled nodes; a node left over joins its strongest neighbour's.
HostVector<GlobalIndex> aggregate_pairs(const Strength& strength);

}  // namespace linden
