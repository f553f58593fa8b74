#include "fem/assembly/linear_term.hpp"

#include <algorithm>
#include <utility>

#include "fem/kernels/cells.hpp"
#include "fem/kernels/faces.hpp"
#include "fem/kernels/transport.hpp"

namespace linden {

LinearTerm::LinearTerm(BlockQuadrature quadrature, Formula coefficient, bool in_matrix,
                       const std::optional<Terms>& unit_terms)
    : quadrature_(std::move(quadrature)),
      coefficient_(std::move(coefficient)),
      in_matrix_(in_matrix),
      unit_terms_(unit_terms) {}

LinearTerm LinearTerm::on_cells(BlockQuadrature quadrature, Formula coefficient, int term) {
  kernels::TransportCoefficients unit{.isotropic = true};
  unit.programs[term].constant = 1;
  Terms terms{};
  unit(kernels::GaussPoint<kernels::OneLane>{}, terms);
  return {std::move(quadrature), std::move(coefficient), term != kernels::TransportCoefficients::source,
          terms};
}

LinearTerm LinearTerm::on_faces(BlockQuadrature quadrature, Formula coefficient, bool in_matrix) {
  return {std::move(quadrature), std::move(coefficient), in_matrix, std::nullopt};
}

void LinearTerm::unit_system(const MappedPoint& point, double* matrix, double* loads) const {
  const int n = quadrature_.block().width();
  const double size = point.geometry.size;
  std::fill_n(matrix, n * n, 0.0);
  std::fill_n(loads, n, 0.0);
  if (!unit_terms_) {
    const double robin = in_matrix_ ? 1 : 0;
    kernels::AssembleFaces::add_point(point.shapes, n, size, robin, 1 - robin, matrix, loads);
    return;
  }
  kernels::PointForm<kernels::OneLane, 3> form{};
  form.compute(*unit_terms_, point.jacobian(), size, quadrature_.rule(), {});
  if (in_matrix_) {
    form.add_matrix(point.shapes, n, nullptr, matrix);
  } else {
    form.add_load(point.shapes, n, size * unit_terms_->source, loads);
  }
}

}  // namespace linden
