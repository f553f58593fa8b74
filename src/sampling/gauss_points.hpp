#pragma once

// Quadrature on the host, done once for all samples, and formulas at its points for a batch of them.

#include "fem/formula.hpp"
#include "kernels/batch/point_formula.hpp"
#include "mesh/geometry.hpp"
#include "mesh/mesh.hpp"
#include "solve/batch/batch.hpp"

namespace linden::sampling {

/// The Gauss points of a block of cells or faces, which must outlive them.
class GaussPoints {
 public:
  /// `degree` is as for `quadrature`.
  GaussPoints(const Mesh& mesh, const ElementBlock& block, int degree, bool revolved);

  const Mesh& mesh() const { return mesh_; }
  const ElementBlock& block() const { return block_; }
  int per_element() const { return static_cast<int>(shapes_.size()); }
  Offset size() const { return std::ssize(weights_); }
  /// What each point stands for of the length, area or volume, element after element.
  std::span<const double> weights() const { return weights_; }
  double weight(LocalIndex element, int point) const {
    return weights_[Offset{element} * per_element() + point];
  }
  double shape(int point, int node) const { return shapes_[point].value[node]; }
  Point position(LocalIndex element, int point) const {
    Point x{};
    for (int a = 0; const LocalIndex node : block_[element])
      meshing::add_scaled(x, shape(point, a++), mesh_.position(node));
    return x;
  }
  /// Of each shape function of a cell, in space.
  std::array<Point, max_element_nodes> gradients(LocalIndex cell, int point) const;

 private:
  std::array<Point, max_element_nodes> positions(LocalIndex element) const;

  const Mesh& mesh_;
  const ElementBlock& block_;
  std::vector<ShapeFunctions> shapes_;
  HostVector<double> weights_;
};

/// A formula in x, y, z, u and the fields, on some points.
struct PointFormula {
  Formula formula;
  std::shared_ptr<const GaussPoints> points;
};

/// u, and each of the case's fields, at the nodes.
struct NodalBatches {
  Batch u;
  std::vector<Batch> fields;
};

/// A `PointFormula` in an executor's memory.
class BatchedFormula {
 public:
  BatchedFormula(BatchMath& math, const PointFormula& given);

  /// Writes each point's value into `out`, from `first_row` on.
  void evaluate(const NodalBatches& nodal, const Batch& out, Offset first_row) const;
  PerSystem integrate(const NodalBatches& nodal);

 private:
  kernels::BatchFormula kernel(const NodalBatches& nodal) const;

  BatchMath& math_;
  std::shared_ptr<const GaussPoints> points_;
  CompiledFormula code_;
  Array<const LocalIndex> nodes_;
  Array<const double> coordinates_, shapes_, weights_;
  Batch sums_;
};

}  // namespace linden::sampling
