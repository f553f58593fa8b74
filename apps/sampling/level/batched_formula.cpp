#include "sampling/level/batched_formula.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "fem/assembly/coefficients.hpp"

namespace linden::sampling {

HostVector<double> point_weights(const BlockQuadrature& quadrature) {
  HostVector<double> weights(quadrature.size());
  parallel_for(quadrature.block().size(), [&](LocalIndex element) {
    double* first = weights.data() + Offset{element} * quadrature.per_element();
    std::ranges::transform(quadrature.points(element), first, &MappedPoint::weight);
  });
  return weights;
}

BatchedFormula::BatchedFormula(BatchMath& math, const PointFormula& given)
    : math_(math), quadrature_(given.quadrature) {
  const Executor& executor = math.executor();
  const Mesh& mesh = quadrature_.mesh();
  code_ = CompiledFormula(executor, on_mesh(given.formula, mesh));
  nodes_ = share<LocalIndex>(executor, quadrature_.block().nodes, mesh.halo);
  coordinates_ = share<double>(executor, mesh.coordinates, mesh.halo);
  if (given.weights) weights_ = share<double>(executor, *given.weights, given.weights);

  std::vector<double> shapes(Offset{quadrature_.per_element()} * quadrature_.block().width());
  for (std::size_t k = 0; k < shapes.size(); ++k) shapes[k] = quadrature_.rule().samples[k].value;
  shapes_ = upload(executor, std::move(shapes));
}

kernels::BatchFormula BatchedFormula::kernel(const NodalBatches& nodal) const {
  constexpr int run = kernels::BatchFormula::run_length;
  kernels::BatchFormula kernel{.items = static_cast<LocalIndex>((quadrature_.size() + run - 1) / run),
                               .elements = quadrature_.block().size(),
                               .nodes = nodes_.data(),
                               .shapes = shapes_.data(),
                               .coordinates = coordinates_.data(),
                               .program = code_.program(),
                               .input_rows = quadrature_.mesh().local_nodes(),
                               .width = quadrature_.block().width(),
                               .points = quadrature_.per_element(),
                               .dimension = quadrature_.mesh().dimension};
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
  if (sums_.rows == 0) sums_ = math_.make(sums.items);
  sums.weights = weights_.data();
  sums.out = sums_;
  math_.launch(sums);
  return math_.sum(sums_);
}

}  // namespace linden::sampling
