#pragma once

#include <optional>
#include <string>

#include "solve/batch/factors.hpp"
#include "solve/direct/dissection.hpp"

namespace linden {

struct BatchShape {
  bool shared = true;  ///< One matrix for all systems; else they only share its pattern.
  bool symmetric = true;
  /// A guess at how many systems will be solved, which says how much set-up is worth its time.
  double systems = 1000;
};

/// An order of elimination, which plans for one pattern can hand on to each other.
using KnownOrder = std::optional<EliminationOrder>;

/// The set-up that all systems of a batch share, on the host: multigrid's transfers, found from one typical
/// matrix, down to the first level that is cheaper to factorize. That may be the matrix itself.
struct BatchPlan {
  struct Level {
    Csr<double> A;
    Csr<double> P, R;           ///< From and to the next level, if there is one.
    HostVector<double> scales;  ///< The smoother's, for a shared matrix.
    /// For the others: the entries of A P from those of A, and the next level's from those.
    Csr<double> to_product, to_coarse;
  };

  BatchPlan(const Csr<double>& typical, const BatchShape& given, KnownOrder* known = nullptr);

  bool direct() const { return levels.size() == 1 && elimination; }
  /// Such as "cg + multigrid".
  std::string method() const;
  /// What a `LaneSolver` takes for each system.
  double bytes_per_system() const;

  BatchShape shape;
  std::vector<Level> levels;
  /// Of the last level. Null if the matrix would not coarsen, and then that level is only smoothed.
  std::shared_ptr<const Elimination> elimination;
};

}  // namespace linden
