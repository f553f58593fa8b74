#pragma once

// The matrix and the vectors stay on the wafer, whose network spreads x and sums y.

#include "wafer/network/network.hpp"
#include "wafer/product/placement.hpp"

namespace linden::wafer {

class FabricPipeline {
 public:
  /// Loads the matrix. The wafer and the placement must outlive the pipeline.
  FabricPipeline(Wafer& wafer, Mode mode, const Csr<double>& A, const Placement& placement);

  /// y = A x, with no use of the host link.
  void multiply(Field<float>& x, Field<float>& y);
  /// Gives every PE the sums over all PEs of the first `count` values.
  void all_reduce(Field<float>& values, int count);

  /// Over the host link, in the user's numbering: a vector shaped as x goes in, one shaped as y comes out.
  void send(std::span<const double> x, Field<float>& field);
  std::vector<double> collect(const Field<float>& field);

 private:
  FabricPipeline(Wafer& wafer, Mode mode, const Placement& placement, PackedFabric packed);

  Wafer& wafer_;
  const Placement& placement_;
  std::unique_ptr<Network> network_;
  Blocks blocks_;
  Indices x_places_, y_places_;
};

}  // namespace linden::wafer
