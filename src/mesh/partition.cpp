#include <metis.h>

#include "core/fail.hpp"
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
    std::vector<idx_t> touched;
    Buckets<idx_t> edges(vertices, [&](const auto& put) {
      for (const CellBlock& block : mesh.cells) {
        for (LocalIndex cell = 0, count = block.size(); cell < count; ++cell) {
          touched.clear();
          for (const LocalIndex node : block[cell]) {
            if (std::ranges::find(touched, node / run) == touched.end()) touched.push_back(node / run);
          }
          for (const idx_t from : touched) {
            for (const idx_t to : touched) {
              if (from != to) put(from, to);
            }
          }
        }
      }
    });
    for_each_row(edges.offsets, [&](LocalIndex vertex) { std::ranges::sort(edges[vertex]); });
    for (LocalIndex vertex = 0; vertex < vertices; ++vertex) {
      for (const idx_t to : edges[vertex]) {
        if (std::ssize(neighbours) == offsets.back() || neighbours.back() != to) {
          neighbours.push_back(to);
          weights.push_back(0);
        }
        ++weights.back();
      }
      offsets.push_back(static_cast<idx_t>(neighbours.size()));
    }
  }

  std::vector<idx_t> offsets{0}, neighbours, weights;
};

}  // namespace

HostVector<int> partition_nodes(const Mesh& mesh, LocalIndex nodes, int ranks) {
  const LocalIndex run = (nodes - 1) / most_vertices + 1;
  idx_t vertices = (nodes - 1) / run + 1;
  // Beyond this, the weights' sum could overflow METIS's integers.
  constexpr LocalIndex most_nodes = 20'000'000;
  HostVector<int> owners(nodes);
  if (nodes > most_nodes || vertices / ranks < least_share) {
    parallel_for(nodes,
                 [&](LocalIndex node) { owners[node] = static_cast<int>(Offset{node} * ranks / nodes); });
    return owners;
  }
  RunGraph graph(mesh, vertices, run);
  std::vector<idx_t> part(vertices);
  idx_t constraints = 1, parts = ranks, cut = 0;
  if (METIS_PartGraphKway(&vertices, &constraints, graph.offsets.data(), graph.neighbours.data(), nullptr,
                          nullptr, graph.weights.data(), &parts, nullptr, nullptr, nullptr, &cut,
                          part.data()) != METIS_OK)
    fail<ResourceError>("METIS could not partition {} nodes; it probably ran out of memory", nodes);
  parallel_for(nodes, [&](LocalIndex node) { owners[node] = part[node / run]; });
  return owners;
}

}  // namespace linden::meshing
