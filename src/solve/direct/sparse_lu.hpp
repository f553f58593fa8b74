#pragma once

#include <optional>
#include <string>

#include "solve/direct/factorization.hpp"
#include "solve/direct/scaled_permutation.hpp"
#include "solve/interface/direct_solver.hpp"

namespace linden {

/// Of `lu`'s factors. `automatic` is single where the time that this saves far exceeds that of refinement.
enum class FactorPrecision { automatic, single, full };

/// A backward stable direct solver on the host, in `double` or its complex type. It first tries factors that
/// are quicker but need refinement, and makes accurate ones when those fail or cease to pay. For a singular
/// matrix it solves a nearby system, which is as good wherever a solution exists.
template <class W>
class SparseLu {
 public:
  /// `rounding` is the machine epsilon of the caller's numbers.
  SparseLu(const Executor& executor, double rounding) : executor_(executor), rounding_(rounding) {}

  /// Called again with the same pattern, it keeps the order of elimination if it can.
  FactorizationCost analyse(const Csr<W>& A);
  void factor(FactorPrecision precision);
  /// Overwrites right-hand sides, stored one after another, with the solutions. It may factor again.
  void solve(std::span<W> b);
  /// The same for one right-hand side, but only as accurately as approximate factors allow by themselves.
  void solve_unrefined(std::span<W> b);

  /// Whether the factors need refinement, so that a solve may replace them.
  bool is_approximate() const { return credit_.has_value(); }
  Regularity regularity() const;
  std::string summary() const;

 private:
  enum class Remedy { none, matched, perturbed, least_squares };

  direct::Shortcuts shortcuts() const;
  double step_cost(Offset columns) const;
  bool solve_by_refinement(std::span<W> b);
  void factor_accurately();
  void remedy_singularity();
  void use(Remedy remedy);
  bool has_usable_pivots(const Csr<W>& A);

  Executor executor_;
  double rounding_;
  FactorPrecision precision_ = FactorPrecision::full;
  Csr<W> A_;
  std::optional<direct::Factorization<W>> factors_;
  /// For approximate factors: the time, as in direct::Analysis, that refinement may still take before
  /// accurate factors would have been quicker.
  std::optional<double> credit_;
  bool shortcuts_failed_ = false;  ///< Then later values are not tried with them either.
  Remedy remedy_ = Remedy::none;
  /// Every remedy starts from the matrix that this gives.
  ScaledPermutation matching_{FillOrdering::natural};
};

}  // namespace linden
