#pragma once

// Formulas at quadrature points, for a batch of samples.

#include <memory>
#include <vector>

#include "fem/assembly/block_quadrature.hpp"
#include "fem/formula.hpp"
#include "sampling/kernels/point_formula.hpp"
#include "solve/batch/batch.hpp"

namespace linden::sampling {

/// A formula in x, y, z, u and the fields, at the quadrature points of a block.
struct PointFormula {
  Formula formula;
  BlockQuadrature quadrature;
  /// From `point_weights`, if the formula is to be integrated. Integrals with one rule share them.
  std::shared_ptr<const HostVector<double>> weights;
};

/// The weight of each point, element after element.
HostVector<double> point_weights(const BlockQuadrature& quadrature);

/// u, and each of the case's fields, at the nodes.
struct NodalBatches {
  Batch u;
  std::vector<Batch> fields;
};

/// A `PointFormula`, which must outlive it, in an executor's memory.
class BatchedFormula {
 public:
  BatchedFormula(BatchMath& math, const PointFormula& given);

  /// Writes each point's value into `out`, from `first_row` on.
  void evaluate(const NodalBatches& nodal, const Batch& out, Offset first_row) const;
  PerSystem integrate(const NodalBatches& nodal);

 private:
  kernels::BatchFormula kernel(const NodalBatches& nodal) const;

  BatchMath& math_;
  const BlockQuadrature& quadrature_;
  CompiledFormula code_;
  Array<const LocalIndex> nodes_;
  Array<const double> coordinates_, shapes_, weights_;
  Batch sums_;
};

}  // namespace linden::sampling
