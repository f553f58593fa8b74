#include "fem/assembly/rules.hpp"

namespace linden {
namespace {

/// The metric in which every edge of the reference cell has length one.
double unit_metric(Shape shape, int k, int l) {
  const bool simplex = shape == Shape::triangle || shape == Shape::tetrahedron;
  if (simplex || (shape == Shape::prism && k < 2 && l < 2)) return k == l ? 1 : 0.5;
  if (k != l) return 0;
  return shape == Shape::pyramid && k == 2 ? 0.5 : 0.25;
}

}  // namespace

std::vector<kernels::ShapeSample> tabulate(ElementType type, int degree) {
  std::vector<kernels::ShapeSample> samples;
  for (const auto& [xi, w] : quadrature(type, degree)) {
    const ShapeFunctions shapes = shape_functions(type, xi);
    for (int a = 0; a < traits(type).nodes; ++a) {
      const Point& g = shapes.gradient[a];
      const auto& h = shapes.hessian[a];
      samples.push_back({.value = shapes.value[a],
                         .gradient = {g[0], g[1], g[2]},
                         .weighted_value = w * shapes.value[a],
                         .weighted_gradient = {w * g[0], w * g[1], w * g[2]},
                         .mixed = {h[0][1], h[0][2], h[1][2]},
                         .pure = {h[0][0], h[1][1], h[2][2]}});
    }
  }
  return samples;
}

kernels::QuadratureRule rule_over(ElementType type, std::span<const kernels::ShapeSample> table) {
  const ElementTraits& element = traits(type);
  kernels::QuadratureRule rule{
      table.data(), static_cast<int>(table.size()) / element.nodes, element.affine(), {}};
  for (int k = 0; k < 3; ++k) {
    for (int l = 0; l < 3; ++l)
      rule.metric[k][l] = element.order * element.order * unit_metric(element.shape, k, l);
  }
  return rule;
}

kernels::QuadratureRule QuadratureTables::operator()(ElementType type, int degree) {
  Array<const kernels::ShapeSample>& table = tables_[{type, degree}];
  if (table.empty()) table = upload(executor_, tabulate(type, degree));
  return rule_over(type, {table.data(), table.size()});
}

}  // namespace linden
