#include "fem/assembly/reactions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace linden {
namespace {

/// The integrals of the shape functions of a block's faces, but for a constant factor.
class NodalAreas {
 public:
  NodalAreas(const Mesh& mesh, const FaceBlock& block, bool revolved)
      : mesh_(mesh), block_(block), revolved_(revolved) {
    for (const auto& [xi, weight] : quadrature(block.type, 2 * traits(block.type).order))
      points_.emplace_back(shape_functions(block.type, xi), weight);
  }

  std::span<const double> operator()(LocalIndex face) {
    const auto nodes = block_[face];
    areas_.assign(nodes.size(), 0);
    for (const auto& [shapes, weight] : points_) {
      Point s{0, mesh_.dimension < 2 ? 1.0 : 0.0, 0}, t{0, 0, mesh_.dimension < 3 ? 1.0 : 0.0};
      double radius = 0;
      for (std::size_t a = 0; a < nodes.size(); ++a) {
        const Point x = mesh_.position(nodes[a]);
        radius += shapes.value[a] * x[0];
        for (int d = 0; d < mesh_.dimension; ++d) {
          s[d] += shapes.gradient[a][0] * x[d];
          t[d] += shapes.gradient[a][1] * x[d];
        }
      }
      const Point n{s[1] * t[2] - s[2] * t[1], s[2] * t[0] - s[0] * t[2], s[0] * t[1] - s[1] * t[0]};
      const double area =
          weight * (revolved_ ? radius : 1) * std::sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
      for (std::size_t a = 0; a < nodes.size(); ++a) areas_[a] += area * shapes.value[a];
    }
    return areas_;
  }

 private:
  const Mesh& mesh_;
  const FaceBlock& block_;
  bool revolved_;
  std::vector<std::pair<ShapeFunctions, double>> points_;
  std::vector<double> areas_;
};

struct NodeFlow {
  static constexpr int none = -1, several = -2;
  double residual = 0, area = 0;
  int block = none;
};

/// What one face asks of a node that several blocks share.
struct Claim {
  std::size_t block;
  double expected, weight;
};
using Claims = std::map<LocalIndex, std::vector<Claim>>;

/// `mean` is the flux density of the whole block.
void add_claims(const Mesh& mesh, std::size_t b, bool revolved, double mean,
                const HostVector<NodeFlow>& flows, Claims& claims) {
  const FaceBlock& block = mesh.faces[b];
  NodalAreas areas_of(mesh, block, revolved);
  const auto shared = [&](LocalIndex node) { return flows[node].block == NodeFlow::several; };
  for (LocalIndex face = 0; face < block.size(); ++face) {
    const auto nodes = block[face];
    if (std::ranges::none_of(nodes, shared)) continue;
    const auto areas = areas_of(face);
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
        claims[nodes[a]].push_back({b, density * areas[a], std::max(whole, 1e-300)});
    }
  }
}

}  // namespace

Reactions share_reactions(const Mesh& mesh, std::span<const int> fixed, bool revolved,
                          std::span<const LocalIndex> nodes, std::span<const double> residuals) {
  Reactions result{std::vector<double>(mesh.faces.size()), std::vector<double>(mesh.marks.size())};
  if (fixed.empty()) return result;
  const auto is_fixed = [&](const ElementBlock& block) {
    return std::ranges::any_of(fixed, [&](int boundary) { return block.in(boundary); });
  };
  HostVector<NodeFlow> flows(mesh.local_nodes(), NodeFlow{});
  for (std::size_t i = 0; i < nodes.size(); ++i) flows[nodes[i]].residual = residuals[i];
  for (int b = 0; b < std::ssize(mesh.faces); ++b) {
    if (!is_fixed(mesh.faces[b])) continue;
    NodalAreas areas_of(mesh, mesh.faces[b], revolved);
    for (LocalIndex face = 0; face < mesh.faces[b].size(); ++face) {
      const double* area = areas_of(face).data();
      for (const LocalIndex node : mesh.faces[b][face]) {
        NodeFlow& flow = flows[node];
        flow.area += *area++;
        flow.block = flow.block == NodeFlow::none || flow.block == b ? b : NodeFlow::several;
      }
    }
  }
  mesh.halo->spread(flows);

  std::vector<double> areas(mesh.faces.size());
  for (const LocalIndex node : nodes) {
    if (flows[node].block < 0) continue;
    result.faces[flows[node].block] += flows[node].residual;
    areas[flows[node].block] += flows[node].area;
  }
  std::vector<double> totals = result.faces;
  mesh.comm().all_reduce(std::span(totals), Combine::sum);
  mesh.comm().all_reduce(std::span(areas), Combine::sum);

  Claims claims;
  for (std::size_t b = 0; b < mesh.faces.size(); ++b) {
    if (is_fixed(mesh.faces[b]))
      add_claims(mesh, b, revolved, areas[b] > 0 ? totals[b] / areas[b] : 0, flows, claims);
  }
  for (const auto& [node, list] : claims) {
    double rest = flows[node].residual, weights = 0;
    for (const Claim& claim : list) rest -= claim.expected, weights += claim.weight;
    for (const Claim& claim : list)
      result.faces[claim.block] += claim.expected + rest * (claim.weight / weights);
  }
  for (std::size_t b = 0; b < mesh.marks.size(); ++b) {
    if (!is_fixed(mesh.marks[b])) continue;
    for (const LocalIndex node : mesh.marks[b].nodes) {
      if (node < mesh.owned_nodes() && flows[node].block == NodeFlow::none)
        result.marks[b] += std::exchange(flows[node].residual, 0.0);
    }
  }
  return result;
}

}  // namespace linden
