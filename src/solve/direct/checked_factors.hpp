#pragma once

#include <array>
#include <optional>

#include "solve/direct/factorization.hpp"

namespace linden::direct {

/// A matrix in host memory with its factors, so that every answer can be checked against it. It does the work
/// of the public Factorization, in `double` or its complex type. What is costly is found when first asked
/// for.
template <class W>
class CheckedFactors {
 public:
  /// `single` says that the caller's numbers have single precision.
  CheckedFactors(const Executor& executor, bool single)
      : executor_(executor), single_(single), factors_(executor) {}

  void analyse(const Csr<W>& A);
  void factor();
  const Factorization<W>& factors() const { return factors_; }

  /// Overwrites right-hand sides, stored one after another, with the solutions. Returns the worst verdict.
  Result solve(std::span<W> b, Transpose transpose, double tolerance);

  Inertia inertia();
  double condition_estimate() const;
  /// Column after column.
  const HostVector<W>& null_space();
  std::optional<LocalIndex> unmatched_row();

 private:
  const Csr<W>& matrix(Transpose transpose);
  std::vector<Result> refine(std::span<const W> b, std::span<W> x, Transpose transpose);
  void estimate_errors(std::span<const W> b, std::span<const W> x, Transpose transpose,
                       std::vector<Result>& verdicts);
  bool has_no_solution(std::span<const W> b, Transpose transpose);
  void explain_miss(Result& verdict, bool proven);
  double inverse_norm(bool scaled) const;
  double scaled_inverse_norm();
  bool may_be_singular();
  bool is_singular();
  double rank_threshold() const { return single_ ? 1e-6 : 1e-12; }

  struct Findings {
    std::array<std::optional<Csr<W>>, 2> transposes;
    std::optional<double> scaled_inverse_norm;
    std::optional<bool> singular;
    /// For A and for its transposes, the last ratio of an error's norm to its residual's; 0 if there was
    /// none.
    std::array<double, 2> gains{};
    std::optional<HostVector<W>> null_space;
  };

  Executor executor_;
  bool single_;
  Csr<W> A_;
  Factorization<W> factors_;
  Findings found_;
};

/// The verdict that missed its goal, or else has the largest residual.
Result worst_of(const std::vector<Result>& verdicts);

}  // namespace linden::direct
