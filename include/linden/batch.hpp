#pragma once

// Many medium systems at once, laid across SIMD lanes or one device launch; see docs/sampling.md.

#include <memory>
#include <span>
#include <vector>

#include "linden/solver.hpp"

namespace linden {

/// How one system of a batch ended.
struct BatchResult {
  Status status = Status::converged;
  int iterations = 0;   ///< Zero if factors alone met the goal.
  double residual = 0;  ///< The true ‖b - A x‖ / ‖b‖, in the 2-norm.
  bool alone = false;   ///< The batch did not suit it, so it went to the solver of `make_solver`.

  bool converged() const { return status == Status::converged; }
};

/// Solves a system for each column of b. Each stops on its own, and is judged by its true residual.
/// x holds the first guesses. Every call is collective, but only a matrix on one rank is solved in batches.
class BatchSolver {
 public:
  /// `options` are those of `make_solver`. If they hold more than the tolerances and `max_iterations`, each
  /// system is solved alone.
  explicit BatchSolver(const Matrix<double>& A, const Json& options = {});
  BatchSolver(BatchSolver&&) noexcept;
  BatchSolver& operator=(BatchSolver&&) noexcept;
  ~BatchSolver();

  /// With A for every column.
  std::vector<BatchResult> solve(const Vector<double>& b, Vector<double>& x);
  /// With `matrices[j]` for column j. All have the pattern of A, which should be typical of them.
  std::vector<BatchResult> solve(std::span<const Matrix<double>> matrices, const Vector<double>& b,
                                 Vector<double>& x);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace linden
