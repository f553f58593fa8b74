#include "wafer/product/fabric_pipeline.hpp"

namespace linden::wafer {
namespace {

/// For the worker to move one element: its index, a double and a float.
constexpr std::int64_t distribution_bytes = 16;

}  // namespace

FabricPipeline::FabricPipeline(Wafer& wafer, Mode mode, const Csr<double>& A, const Placement& placement)
    : FabricPipeline(wafer, mode, placement, placement.pack(A)) {}

FabricPipeline::FabricPipeline(Wafer& wafer, Mode mode, const Placement& placement, PackedFabric packed)
    : wafer_(wafer),
      placement_(placement),
      network_(make_network(wafer, mode)),
      blocks_(wafer, placement.block_sizes(), std::move(packed.blocks)),
      x_places_(wafer.load_indices("the places of its columns", placement.block_sizes().columns,
                                   std::move(packed.x_places), placement.x_stream())),
      y_places_(wafer.load_indices("the places of its rows", placement.block_sizes().rows,
                                   std::move(packed.y_places), placement.y_stream())) {}

void FabricPipeline::multiply(Field<float>& x, Field<float>& y) {
  wafer_.charge_cycles(Step::spread, network_->spread(x, x_places_, blocks_.x));
  blocks_.multiply();
  wafer_.charge_cycles(Step::sum, network_->sum(blocks_.y, y_places_, y));
}

// For a few words the tree is nearly the quickest pattern, and its pairwise sums round least.
void FabricPipeline::all_reduce(Field<float>& values, int count) {
  wafer_.charge_cycles(Step::all_reduce, network_->reduce(values, count, Reduction::tree));
  wafer_.charge_cycles(Step::all_reduce, network_->broadcast(values, count));
}

void FabricPipeline::send(std::span<const double> x, Field<float>& field) {
  wafer_.charge_worker(Step::partition, distribution_bytes * std::ssize(x));
  wafer_.send(field, [&](Offset k) { return x[placement_.x().order[k]]; });
}

std::vector<double> FabricPipeline::collect(const Field<float>& field) {
  const std::span<const float> dealt = wafer_.collect(field);
  std::vector<double> y(dealt.size());
  parallel_for(std::ssize(y), [&](Offset k) { y[placement_.y().order[k]] = dealt[k]; });
  wafer_.charge_worker(Step::aggregate, distribution_bytes * std::ssize(y));
  return y;
}

}  // namespace linden::wafer
