#pragma once

#include <cstdint>

#include "core/poll.hpp"
#include "graph/graph.hpp"

namespace linden {

enum Part : std::uint8_t { first_part, second_part, separator_part };

/// Each vertex's part, such that no edge joins the first to the second, the separator is light, and the two
/// are of similar weight. If the graph is nearly complete, one may be empty. Multilevel, after Karypis and
/// Kumar (1998).
HostVector<Part> find_separator(Graph graph, HostVector<LocalIndex> weights, const Poll& poll = {});

}  // namespace linden
