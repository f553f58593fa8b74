#pragma once

#include <optional>

#include "fem/assembly/block_quadrature.hpp"
#include "fem/formula.hpp"
#include "fem/kernels/point.hpp"

namespace linden {

/// A coefficient on one block, in which the matrix or else the right-hand side is linear: each is a sum, over
/// the quadrature points, of the coefficient's value there times an element matrix or load vector.
class LinearTerm {
 public:
  /// `term` is a `kernels::TransportCoefficients::Term` of a steady equation with no stabilization and a
  /// scalar diffusion.
  static LinearTerm on_cells(BlockQuadrature quadrature, Formula coefficient, int term);
  /// The Robin coefficient if `in_matrix`, and otherwise the Neumann flux.
  static LinearTerm on_faces(BlockQuadrature quadrature, Formula coefficient, bool in_matrix);

  const BlockQuadrature& quadrature() const { return quadrature_; }
  const Formula& coefficient() const { return coefficient_; }
  bool in_matrix() const { return in_matrix_; }

  /// What the assembly kernels add at `point` for a coefficient of one: the n by n matrix, and the n loads.
  void unit_system(const MappedPoint& point, double* matrix, double* loads) const;

 private:
  using Terms = kernels::Terms<kernels::OneLane, 3>;
  LinearTerm(BlockQuadrature quadrature, Formula coefficient, bool in_matrix,
             const std::optional<Terms>& unit_terms);

  BlockQuadrature quadrature_;
  Formula coefficient_;
  bool in_matrix_;
  std::optional<Terms> unit_terms_;  ///< Empty on faces.
};

}  // namespace linden
