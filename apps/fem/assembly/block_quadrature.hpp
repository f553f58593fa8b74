#pragma once

// Quadrature one element at a time on the host, with the kernels' own tables and geometry.

#include <cstdint>
#include <memory>
#include <vector>

#include "fem/kernels/geometry.hpp"
#include "mesh/mesh.hpp"

namespace linden {

/// A quadrature point of one element.
struct MappedPoint {
  kernels::PointGeometry<kernels::OneLane> geometry;
  const kernels::ShapeSample* shapes;  ///< One for each node.
  double weight;                       ///< The point's share of the element's length, area or volume.

  Point position() const { return {geometry.x[0], geometry.x[1], geometry.x[2]}; }
  Point normal() const { return {geometry.normal[0], geometry.normal[1], geometry.normal[2]}; }
  /// On a face the normal completes the tangents, so that gradients come out tangential.
  kernels::Jacobian<kernels::OneLane, 3> jacobian() const;
};

/// A quadrature rule on the elements of a block. The mesh must outlive it.
class BlockQuadrature {
 public:
  /// `degree` is as for `quadrature`.
  BlockQuadrature(const Mesh& mesh, const CellBlock& block, int degree, bool revolved);
  BlockQuadrature(const Mesh& mesh, const FaceBlock& block, int degree, bool revolved);

  const Mesh& mesh() const { return *mesh_; }
  const ElementBlock& block() const { return *block_; }
  const kernels::QuadratureRule& rule() const { return rule_; }
  int per_element() const { return rule_.points; }
  /// The points of all elements.
  Offset size() const { return Offset{block_->size()} * per_element(); }

  std::vector<MappedPoint> points(LocalIndex element) const;

 private:
  BlockQuadrature(const Mesh& mesh, const ElementBlock& block, int degree, bool revolved,
                  const std::uint8_t* sides);

  const Mesh* mesh_;
  const ElementBlock* block_;
  std::shared_ptr<const std::vector<kernels::ShapeSample>> table_;
  kernels::QuadratureRule rule_;
  std::vector<double> weights_;  ///< On the reference element.
  bool revolved_;
  const std::uint8_t* sides_;  ///< Set if the faces are points, whose side gives the sign of the normal.
};

}  // namespace linden
