#include "sampling/gauss_points.hpp"

#include <cmath>
#include <numbers>

#include "core/parallel.hpp"
#include "fem/assembly/coefficients.hpp"

namespace linden::sampling {
namespace {

using namespace meshing;

double measure(const Tangents& t, int dimension) {
  if (dimension == 3) return determinant(t);
  const Point span = dimension == 2 ? cross(t[0], t[1]) : t[0];
  return dimension == 0 ? 1 : std::sqrt(dot(span, span));
}

}  // namespace

GaussPoints::GaussPoints(const Mesh& mesh, const ElementBlock& block, int degree, bool revolved)
    : mesh_(mesh), block_(block) {
  const std::vector<QuadraturePoint> rule = quadrature(block.type, degree);
  for (const QuadraturePoint& point : rule) shapes_.push_back(shape_functions(block.type, point.xi));
  weights_.resize(block.size() * rule.size());
  const int dimension = traits(block.type).dimension;
  parallel_for(block.size(), [&](LocalIndex element) {
    const auto all = positions(element);
    const auto nodes = std::span(all).first(block.width());
    for (int q = 0; q < per_element(); ++q) {
      const double turn = revolved ? 2 * std::numbers::pi * position(element, q)[0] : 1;
      weights_[Offset{element} * per_element() + q] =
          rule[q].weight * turn * measure(tangents(shapes_[q], nodes, dimension), dimension);
    }
  });
}

std::array<Point, max_element_nodes> GaussPoints::positions(LocalIndex element) const {
  std::array<Point, max_element_nodes> nodes;
  std::ranges::transform(block_[element], nodes.begin(),
                         [&](LocalIndex node) { return mesh_.position(node); });
  return nodes;
}

std::array<Point, max_element_nodes> GaussPoints::gradients(LocalIndex cell, int point) const {
  std::array<Point, max_element_nodes> result = positions(cell);
  const Tangents t = tangents(shapes_[point], std::span(result).first(block_.width()), mesh_.dimension);
  const Tangents duals{cross(t[1], t[2]), cross(t[2], t[0]), cross(t[0], t[1])};
  const double inverse = 1 / dot(t[0], duals[0]);
  for (int a = 0; a < block_.width(); ++a) {
    result[a] = {};
    for (int k = 0; k < mesh_.dimension; ++k)
      add_scaled(result[a], inverse * shapes_[point].gradient[a][k], duals[k]);
  }
  return result;
}

BatchedFormula::BatchedFormula(BatchMath& math, const PointFormula& given)
    : math_(math),
      points_(given.points),
      code_(math.executor(), on_mesh(given.formula, points_->mesh())),
      nodes_(share<LocalIndex>(math.executor(), points_->block().nodes, points_)),
      coordinates_(share<double>(math.executor(), points_->mesh().coordinates, points_)) {
  std::vector<double> shapes;
  for (int q = 0; q < points_->per_element(); ++q) {
    for (int a = 0; a < points_->block().width(); ++a) shapes.push_back(points_->shape(q, a));
  }
  shapes_ = upload(math.executor(), std::move(shapes));
}

kernels::BatchFormula BatchedFormula::kernel(const NodalBatches& nodal) const {
  constexpr int run = kernels::BatchFormula::run_length;
  kernels::BatchFormula kernel{.items = static_cast<LocalIndex>((points_->size() + run - 1) / run),
                               .elements = points_->block().size(),
                               .nodes = nodes_.data(),
                               .shapes = shapes_.data(),
                               .coordinates = coordinates_.data(),
                               .program = code_.program(),
                               .input_rows = points_->mesh().local_nodes(),
                               .width = points_->block().width(),
                               .points = points_->per_element(),
                               .dimension = points_->mesh().dimension};
  kernel.inputs[variable::u] = nodal.u.storage.data();
  for (std::size_t f = 0; f < nodal.fields.size(); ++f)
    kernel.inputs[variable::first_field + f] = nodal.fields[f].storage.data();
  return kernel;
}

void BatchedFormula::evaluate(const NodalBatches& nodal, const Batch& out, Offset first_row) const {
  kernels::BatchFormula values = kernel(nodal);
  values.out = {out.storage.data() + first_row * batch_lanes, out.rows};
  math_.launch(values);
}

PerSystem BatchedFormula::integrate(const NodalBatches& nodal) {
  kernels::BatchFormula sums = kernel(nodal);
  if (weights_.empty()) {
    weights_ = share<double>(math_.executor(), points_->weights(), points_);
    sums_ = math_.make(sums.items);
  }
  sums.weights = weights_.data();
  sums.out = sums_;
  math_.launch(sums);
  return math_.sum(sums_);
}

}  // namespace linden::sampling
