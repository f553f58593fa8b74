#pragma once

#include "graph/pattern.hpp"

namespace linden {

/// Each row's strongly connected component in the directed graph of a square A (Tarjan 1972). Entries lead
/// only to the same or to lower numbers, so sorting by them makes A block lower triangular.
HostVector<LocalIndex> strong_components(const Pattern& A);

}  // namespace linden
