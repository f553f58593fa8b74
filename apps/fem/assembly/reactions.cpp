#include "fem/assembly/reactions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "fem/assembly/block_quadrature.hpp"
#include "fem/assembly/rules.hpp"

namespace linden {
namespace {

/// The integral of each shape function over a face.
std::vector<double> nodal_areas(const BlockQuadrature& quadrature, LocalIndex face) {
  std::vector<double> areas(quadrature.block().width());
  for (const MappedPoint& point : quadrature.points(face)) {
    for (std::size_t a = 0; a < areas.size(); ++a) areas[a] += point.weight * point.shapes[a].value;
  }
  return areas;
}

BlockQuadrature face_quadrature(const Mesh& mesh, const FaceBlock& block, bool revolved) {
  return {mesh, block, assembly_degree(block.type, false), revolved};
}

/// A Dirichlet node's residual and area, and the block of faces that it lies on.
struct NodeFlow {
  static constexpr int none = -1, several = -2;
  double residual = 0, area = 0;
  int block = none;
};

/// The part of a node's residual that one face expects, where several blocks share the node.
struct FluxShare {
  std::size_t block;
  double expected, weight;
};
using FluxShares = std::map<LocalIndex, std::vector<FluxShare>>;

/// `mean` is the flux density of the whole block.
void add_shares(const Mesh& mesh, std::size_t b, bool revolved, double mean,
                const HostVector<NodeFlow>& flows, FluxShares& shares) {
  const FaceBlock& block = mesh.faces[b];
  const BlockQuadrature quadrature = face_quadrature(mesh, block, revolved);
  const auto shared = [&](LocalIndex node) { return flows[node].block == NodeFlow::several; };
  for (LocalIndex face = 0; face < block.size(); ++face) {
    const auto nodes = block[face];
    if (std::ranges::none_of(nodes, shared)) continue;
    const std::vector<double> areas = nodal_areas(quadrature, face);
    const double whole = std::accumulate(areas.begin(), areas.end(), 0.0);
    NodeFlow inner;
    for (const LocalIndex node : nodes) {
      if (shared(node)) continue;
      inner.residual += flows[node].residual;
      inner.area += flows[node].area;
    }
    // The corners of a second-order face have next to no area, and so say nothing of the density.
    const double density = std::abs(inner.area) > 0.05 * whole ? inner.residual / inner.area : mean;
    for (std::size_t a = 0; a < nodes.size(); ++a) {
      if (shared(nodes[a]) && nodes[a] < mesh.owned_nodes())
        shares[nodes[a]].push_back({b, density * areas[a], std::max(whole, 1e-300)});
    }
  }
}

}  // namespace

Reactions share_reactions(const Mesh& mesh, std::span<const int> dirichlet, bool revolved,
                          std::span<const LocalIndex> nodes, std::span<const double> residuals) {
  Reactions result{std::vector<double>(mesh.faces.size()), std::vector<double>(mesh.marks.size())};
  if (dirichlet.empty()) return result;
  const auto is_dirichlet = [&](const ElementBlock& block) {
    return std::ranges::any_of(dirichlet, [&](int boundary) { return block.in(boundary); });
  };
  HostVector<NodeFlow> flows(mesh.local_nodes(), NodeFlow{});
  for (std::size_t i = 0; i < nodes.size(); ++i) flows[nodes[i]].residual = residuals[i];
  for (int b = 0; b < std::ssize(mesh.faces); ++b) {
    if (!is_dirichlet(mesh.faces[b])) continue;
    const BlockQuadrature quadrature = face_quadrature(mesh, mesh.faces[b], revolved);
    for (LocalIndex face = 0; face < mesh.faces[b].size(); ++face) {
      const std::vector<double> areas = nodal_areas(quadrature, face);
      for (std::size_t a = 0; a < areas.size(); ++a) {
        NodeFlow& flow = flows[mesh.faces[b][face][a]];
        flow.area += areas[a];
        flow.block = flow.block == NodeFlow::none || flow.block == b ? b : NodeFlow::several;
      }
    }
  }
  mesh.halo->scatter_forward(flows);

  std::vector<double> areas(mesh.faces.size());
  for (const LocalIndex node : nodes) {
    if (flows[node].block < 0) continue;
    result.faces[flows[node].block] += flows[node].residual;
    areas[flows[node].block] += flows[node].area;
  }
  std::vector<double> totals = result.faces;
  mesh.comm().all_reduce(std::span(totals), Combine::sum);
  mesh.comm().all_reduce(std::span(areas), Combine::sum);

  FluxShares shares;
  for (std::size_t b = 0; b < mesh.faces.size(); ++b) {
    if (is_dirichlet(mesh.faces[b]))
      add_shares(mesh, b, revolved, areas[b] > 0 ? totals[b] / areas[b] : 0, flows, shares);
  }
  for (const auto& [node, list] : shares) {
    double rest = flows[node].residual, weights = 0;
    for (const FluxShare& share : list) {
      rest -= share.expected;
      weights += share.weight;
    }
    for (const FluxShare& share : list)
      result.faces[share.block] += share.expected + rest * (share.weight / weights);
  }
  for (std::size_t b = 0; b < mesh.marks.size(); ++b) {
    if (!is_dirichlet(mesh.marks[b])) continue;
    for (const LocalIndex node : mesh.marks[b].nodes) {
      if (node < mesh.owned_nodes() && flows[node].block == NodeFlow::none)
        result.marks[b] += std::exchange(flows[node].residual, 0.0);
    }
  }
  return result;
}

}  // namespace linden
