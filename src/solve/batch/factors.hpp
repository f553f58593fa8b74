#pragma once

// Sparse factors for a batch, with one order of elimination for all systems.

#include "graph/elimination_tree.hpp"
#include "solve/batch/batch.hpp"
#include "solve/batch/kernels/factors.hpp"

namespace linden {

/// The symbolic factorization A = L D U. solve/batch/kernels/factors.hpp explains the members.
struct LduPlan {
  LduPlan(const Pattern& A, const SymbolicAnalysis& analysis, bool is_symmetric);
  /// Computes the factors, for a matrix that all systems share.
  void factorize(const Csr<double>& A);

  bool symmetric;
  HostVector<LocalIndex> perm, unknowns, lower_sources, upper_sources, pivot_sources;
  HostVector<Offset> offsets, earlier_offsets;
  HostVector<kernels::EarlierStep> earlier;
  HostVector<double> lower, upper, inverse_pivots;  ///< Empty unless factorized.
};

class BatchFactors {
 public:
  BatchFactors(const BatchMath& math, const std::shared_ptr<const LduPlan>& factorization);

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
