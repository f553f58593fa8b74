#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "exec/array.hpp"
#include "fem/kernels/elements.hpp"
#include "mesh/element.hpp"

namespace linden {

/// The degree of the rule for the terms of an equation: exact for the mass matrix of an affine element.
inline int assembly_degree(ElementType type, bool revolved) {
  return 2 * traits(type).order + (revolved ? 1 : 0);
}
/// The degree of the rule for integrals, which is high enough for error norms.
inline int integral_degree(ElementType type, bool revolved) { return assembly_degree(type, revolved) + 2; }

/// The shape functions at the points of `quadrature(type, degree)`, as [point][node].
std::vector<kernels::ShapeSample> tabulate(ElementType type, int degree);
/// The rule over such a table, which may be in a device's memory.
kernels::QuadratureRule rule_over(ElementType type, std::span<const kernels::ShapeSample> table);

/// Shape functions at Gauss points, in an executor's memory. Each table is made when first asked for.
class QuadratureTables {
 public:
  explicit QuadratureTables(Executor executor) : executor_(std::move(executor)) {}
  /// `degree` is as for `quadrature`.
  kernels::QuadratureRule operator()(ElementType type, int degree);

 private:
  Executor executor_;
  std::map<std::pair<ElementType, int>, Array<const kernels::ShapeSample>> tables_;
};

}  // namespace linden
