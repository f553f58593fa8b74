#pragma once

#include <functional>

#include "graph/pattern.hpp"

namespace linden {

/// Whether the entry at a position of a row is an edge.
using IsEdge = std::function<bool(LocalIndex row, Offset position)>;

/// For each column of A, the least vertex of its weakly connected component. A may have more columns than
/// rows. `is_edge` is asked from any thread, and only where an edge would join two components.
HostVector<LocalIndex> weak_components(const Pattern& A, const IsEdge& is_edge);

}  // namespace linden
