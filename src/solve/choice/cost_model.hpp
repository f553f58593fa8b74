#pragma once

#include "solve/choice/fill_estimate.hpp"
#include "solve/choice/structure.hpp"

namespace linden {

/// Times in seconds, on as many nominal cores as the solver has. Only their ratios matter, and no clock is
/// read. A nominal core streams 12 GB/s and does 35 Gflop/s in a large single-precision GEMM, or twice that
/// with AVX-512.
class CostModel {
 public:
  /// `solves` is the number of right-hand sides to come. Collective.
  CostModel(const Layout& layout, const Structure& structure, double solves);

  double solves() const { return solves_; }
  /// A pass of the host over the matrix and three vectors, in which set-ups are counted.
  double setup_pass() const { return host_pass_; }
  /// The same on the executor, in which iterations are counted.
  double pass() const { return pass_; }

  /// The direct solver's ordering and symbolic analysis, which it takes whatever the fill.
  double analysis() const;
  /// Its factorization and solves. `factors` counts both triangles of an LU factorization, and real flops.
  double factorization(const FillEstimate& factors) const;
  /// One solve with those factors, and its residual.
  double substitution(const FillEstimate& factors) const;
  /// From a Cholesky factorization's size to that of the factorization that the matrix needs.
  FillEstimate factors_from(const FillEstimate& cholesky) const;
  /// The flops of the Cholesky factorization whose counterpart takes this long in arithmetic alone.
  double cholesky_flops_in(double seconds) const;
  double bytes_of(const FillEstimate& factors) const { return scalar_bytes_ * factors.entries; }

 private:
  double rows_, entries_, scalar_bytes_, sides_, solves_;
  double direct_cores_, host_pass_, pass_;
};

}  // namespace linden
