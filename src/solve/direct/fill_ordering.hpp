#pragma once

#include "core/poll.hpp"
#include "graph/elimination_tree.hpp"

namespace linden::direct {

enum class Ordering { automatic, minimum_degree, nested_dissection };

/// A fill-reducing ordering, with its elimination tree. `automatic` takes minimum degree, and also tries
/// nested dissection if the factorization would otherwise cost more than finding that.
SymbolicAnalysis order_for_fill(const Graph& graph, Ordering ordering, const Poll& poll = {});

}  // namespace linden::direct
