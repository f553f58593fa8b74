#pragma once

#include <optional>
#include <string>

#include "solve/batch/factors.hpp"

namespace linden {

struct BatchShape {
  bool shared = true;  ///< One matrix for all systems; else they only share its pattern.
  bool symmetric = true;
  /// A guess at how many systems will be solved, which says how much set-up is worth its time.
  double systems = 1000;
};

/// The symbolic analysis of the finest level, which plans for one pattern can share.
using KnownOrder = std::optional<SymbolicAnalysis>;

/// The set-up that all systems of a batch share, on the CPU: multigrid's prolongators, found from one typical
/// matrix, down to the first level that is cheaper to factorize. That may be the matrix itself.
struct BatchPlan {
  struct Level {
    Csr<double> A;
    Csr<double> P, R;           ///< The prolongator and the restriction, if there is a next level.
    HostVector<double> scales;  ///< The l1-Jacobi smoother's, for a shared matrix.
    /// For other matrices, the Galerkin product as two linear maps: A's entries to A P's, and those to R A
    /// P's.
    Csr<double> to_AP, to_RAP;
  };

  BatchPlan(const Csr<double>& typical, const BatchShape& given, KnownOrder* known = nullptr);

  bool direct() const { return levels.size() == 1 && factorization; }
  /// Such as "cg + multigrid".
  std::string method() const;
  /// What a `LaneSolver` takes for each system.
  double bytes_per_system() const;

  BatchShape shape;
  std::vector<Level> levels;
  /// A diagonal matrix that weights the typical matrix's heavy rows down in the verdict, if it has any.
  std::optional<Csr<double>> row_weights;
  /// Of the last level. Null if the matrix would not coarsen, and then that level is only smoothed.
  std::shared_ptr<const LduPlan> factorization;
};

}  // namespace linden
