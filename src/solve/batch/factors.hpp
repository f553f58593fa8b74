#pragma once

// Sparse factors for a batch, with one order of elimination for all systems.

#include "kernels/batch/factors.hpp"
#include "solve/batch/batch.hpp"

namespace linden {

/// All that a factorization needs but the values; kernels/batch/factors.hpp explains the members.
struct Elimination {
  Elimination(const Pattern& A, HostVector<LocalIndex> given_order, bool is_symmetric);
  /// Computes the factors, for a matrix that all systems share.
  void factorize(const Csr<double>& A);

  bool symmetric;
  HostVector<LocalIndex> order, unknowns, lower_sources, upper_sources, pivot_sources;
  HostVector<Offset> offsets, earlier_offsets;
  HostVector<kernels::EarlierStep> earlier;
  HostVector<double> lower, upper, inverse_pivots;  ///< Empty unless factorized.
};

class BatchFactors {
 public:
  BatchFactors(const BatchMath& math, const std::shared_ptr<const Elimination>& elimination);

  /// For systems with values of their own. A zero pivot spoils only its own system.
  void factorize(const Batch& values);
  void solve(const Batch& b, const Batch& x) const;

 private:
  const BatchMath& math_;
  bool shared_;
  std::vector<Array<const std::byte>> kept_;
  std::vector<Batch> batches_;
  kernels::BatchFactorize<false> kernel_{};
};

}  // namespace linden
