#include "fem/assembly/block_quadrature.hpp"

#include <algorithm>

#include "fem/assembly/rules.hpp"

namespace linden {

kernels::Jacobian<kernels::OneLane, 3> MappedPoint::jacobian() const {
  auto completed = geometry;
  for (int d = 0; d < 3; ++d) completed.tangents[2][d] += geometry.normal[d];  // A face's third is zero.
  kernels::Jacobian<kernels::OneLane, 3> map{};
  map.invert(completed.tangents);
  return map;
}

BlockQuadrature::BlockQuadrature(const Mesh& mesh, const CellBlock& block, int degree, bool revolved)
    : BlockQuadrature(mesh, block, degree, revolved, nullptr) {}

BlockQuadrature::BlockQuadrature(const Mesh& mesh, const FaceBlock& block, int degree, bool revolved)
    : BlockQuadrature(mesh, block, degree, revolved, mesh.dimension == 1 ? block.sides.data() : nullptr) {}

BlockQuadrature::BlockQuadrature(const Mesh& mesh, const ElementBlock& block, int degree, bool revolved,
                                 const std::uint8_t* sides)
    : mesh_(&mesh),
      block_(&block),
      table_(std::make_shared<const std::vector<kernels::ShapeSample>>(tabulate(block.type, degree))),
      rule_(rule_over(block.type, *table_)),
      revolved_(revolved),
      sides_(sides) {
  for (int q = 0; q < rule_.points; ++q) weights_.push_back(rule_.weight(q, block.width()));
}

std::vector<MappedPoint> BlockQuadrature::points(LocalIndex element) const {
  const std::span<const LocalIndex> nodes = (*block_)[element];
  const int n = block_->width();
  double corners[max_element_nodes][3] = {};
  for (int a = 0; a < n; ++a) std::ranges::copy(mesh_->position(nodes[a]), corners[a]);
  const kernels::ElementMeasure measure{.dimension = traits(block_->type).dimension,
                                        .revolved = revolved_,
                                        .backwards = sides_ && sides_[element] == 0};

  std::vector<MappedPoint> points;
  points.reserve(rule_.points);
  for (int q = 0; q < rule_.points; ++q) {
    const kernels::ShapeSample* shapes = rule_.samples + Offset{q} * n;
    const kernels::PointGeometry<kernels::OneLane> geometry(shapes, corners, n, mesh_->dimension, measure);
    points.push_back({geometry, shapes, weights_[q] * geometry.size});
  }
  return points;
}

}  // namespace linden
