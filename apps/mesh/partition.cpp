#include "graph/metis.hpp"
#include "mesh/buckets.hpp"
#include "mesh/whole.hpp"

namespace linden::meshing {
namespace {

/// METIS is serial, so it gets at most this many vertices: each stands for a run of nodes along the curve.
constexpr LocalIndex most_vertices = 1 << 16;
/// With fewer vertices for each rank than this, the curve is simply cut into equal pieces.
constexpr LocalIndex least_share = 32;

/// Vertices are runs of `run` nodes, joined with the weight of the number of cells that they share.
struct RunGraph {
  RunGraph(const Mesh& mesh, LocalIndex vertices, LocalIndex run) {
    std::vector<LocalIndex> touched;
    Buckets<LocalIndex> edges(vertices, [&](const auto& put) {
      for (const CellBlock& block : mesh.cells) {
        for (LocalIndex cell = 0, count = block.size(); cell < count; ++cell) {
          touched.clear();
          for (const LocalIndex node : block[cell]) {
            if (std::ranges::find(touched, node / run) == touched.end()) touched.push_back(node / run);
          }
          for (const LocalIndex from : touched) {
            for (const LocalIndex to : touched) {
              if (from != to) put(from, to);
            }
          }
        }
      }
    });
    for_each_row(edges.offsets, [&](LocalIndex vertex) { std::ranges::sort(edges[vertex]); });
    for (LocalIndex vertex = 0; vertex < vertices; ++vertex) {
      for (const LocalIndex to : edges[vertex]) {
        if (std::ssize(graph.adjacency) == graph.offsets.back() || graph.adjacency.back() != to) {
          graph.adjacency.push_back(to);
          weights.push_back(0);
        }
        ++weights.back();
      }
      graph.offsets.push_back(std::ssize(graph.adjacency));
    }
  }

  Graph graph;
  std::vector<LocalIndex> weights;
};

}  // namespace

HostVector<int> partition_nodes(const Mesh& mesh, LocalIndex nodes, int ranks) {
  const LocalIndex run = (nodes - 1) / most_vertices + 1;
  const LocalIndex vertices = (nodes - 1) / run + 1;
  // Beyond this, the weights' sum could overflow METIS's integers.
  constexpr LocalIndex most_nodes = 20'000'000;
  HostVector<int> owners(nodes);
  if (nodes > most_nodes || vertices / ranks < least_share) {
    parallel_for(nodes,
                 [&](LocalIndex node) { owners[node] = static_cast<int>(Offset{node} * ranks / nodes); });
    return owners;
  }
  const RunGraph runs(mesh, vertices, run);
  const HostVector<int> part = partition_graph(runs.graph, ranks, {.edges = runs.weights});
  parallel_for(nodes, [&](LocalIndex node) { owners[node] = part[node / run]; });
  return owners;
}

}  // namespace linden::meshing
