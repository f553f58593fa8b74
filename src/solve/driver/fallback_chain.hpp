#pragma once

#include "solve/driver/candidate_solver.hpp"
#include "solve/driver/plan.hpp"

namespace linden {

/// The options and a caller's own preconditioner, which is null if there is none.
template <class T>
struct SolverChoice {
  SolverOptions options;
  std::shared_ptr<Preconditioner<T>> own;

  /// Those of the preconditioner, as far as it is known before `auto` has picked.
  Traits traits() const;
};

/// Goes through the candidates for a system until one reaches a verdict. Every call is collective.
template <class T>
class FallbackChain {
 public:
  FallbackChain(const LinearSystem<T>& system, SolverChoice<T> choice);

  /// `Change::values` is taken as `everything` if the patterns differ.
  void update(const LinearSystem<T>& system, Change change);
  /// `options` differ from the chain's in their stopping criteria alone.
  Result solve(const Vector<T>& b, Vector<T>& x, const SolverOptions& options, const Callback& callback);
  /// z ≈ A⁻¹ r in the caller's numbering, by the preconditioner that the next solve would start with.
  void precondition(const Vector<T>& r, Vector<T>& z);

 private:
  /// Sets up the first candidate from `index` on that is affordable; the last always is.
  void set_up(std::size_t index);
  std::vector<Result> solve_columns(const Vector<T>& b, Vector<T>& x, const SolverOptions& options,
                                    const Callback& callback);
  /// The result for x as it stands, after a set-up ran out of time.
  Result stopped(const Vector<T>& b, Vector<T>& x, const SolverOptions& options);
  Solution<T> escalate(const RightHandSide<T>& rhs);
  /// Adds what was used, and why.
  void describe(Result& result, SolverOptions used) const;

  SolverChoice<T> choice_;
  Traits traits_;
  std::unique_ptr<PreparedSystem<T>> system_;
  std::optional<Plan<T>> plan_;
  std::size_t current_ = 0;
  std::unique_ptr<CandidateSolver<T>> solver_;  ///< Null after all have failed, until it is needed again.
  std::string notes_;                           ///< What became of the candidates before the current one.
  bool inherited_ = false;    ///< The current candidate is not the first, and was reached on earlier values.
  bool out_of_time_ = false;  ///< In `update`, which the next solve reports.
  double setup_seconds_ = 0;
};

}  // namespace linden
