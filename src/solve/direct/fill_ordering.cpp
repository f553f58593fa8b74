#include "solve/direct/fill_ordering.hpp"

#include "graph/compression.hpp"
#include "graph/dissection.hpp"
#include "graph/minimum_degree.hpp"

namespace linden::direct {
namespace {

/// The flops beyond which nested dissection saves more time than it takes, if it halves them. Threads are not
/// counted, since the ordering must not depend on them.
double break_even_flops(const Graph& graph) {
  return 1e5 * graph.vertices() + 8e3 * static_cast<double>(graph.adjacency.size());
}

}  // namespace

SymbolicAnalysis order_for_fill(const Graph& graph, Ordering ordering, const Poll& poll) {
  const CompressedGraph small(graph);
  const auto dissect = [&] {
    return small.analyse(graph, parallel_dissection(small.graph, small.weights, poll));
  };
  if (ordering == Ordering::nested_dissection) return dissect();
  SymbolicAnalysis best = small.analyse(graph, minimum_degree(small.graph, small.weights, 0, poll));
  if (ordering == Ordering::automatic && best.flops > break_even_flops(small.graph)) {
    SymbolicAnalysis dissected = dissect();
    if (dissected.flops < best.flops) best = std::move(dissected);
  }
  return best;
}

}  // namespace linden::direct
