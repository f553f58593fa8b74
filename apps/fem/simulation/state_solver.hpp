#pragma once

#include <memory>
#include <optional>

#include "fem/simulation/model.hpp"
#include "fem/simulation/pure_neumann.hpp"
#include "linden/simulate.hpp"
#include "solve/config/options.hpp"

namespace linden {

/// What the solves of a run add up to.
struct SolveStatistics {
  std::int64_t iterations = 0, nonlinear_iterations = 0, matrices = 0;
  double residual = 0;  ///< The worst.
  double peclet = 0;
  Result last;  ///< Of the last linear solve, with the status and message of the whole.
};

/// Solves for a steady state, or for the end of one time step after another. It keeps the matrix and the
/// preconditioner until the coefficients change. Every call is collective.
class StateSolver {
 public:
  StateSolver(Model& model, PhaseTimes& seconds, const SimulationOptions& options);

  /// `u` holds the first guess, and `state.u` is not read. Returns whether the goal was met; the assembler is
  /// then left at the solution, as its flows need. `stage` starts the progress line.
  bool solve(TransportState state, Vector<double>& u, const std::string& stage);
  /// A uniform first guess for a steady nonlinear case.
  double guess_level(TransportState state);

  const SolveStatistics& statistics() const { return statistics_; }
  /// Set if u is known only up to a constant.
  const std::optional<Imbalance>& imbalance() const { return imbalance_; }

 private:
  bool solve_linear(const TransportState& state, Vector<double>& u);
  /// `start` is the relative residual of the step's first guess.
  void resolve_small_change(double start, Vector<double>& u);
  bool solve_nonlinear(const TransportState& state, Vector<double>& u);
  void assemble(const TransportState& state);
  /// r = b - A u; returns its norm.
  double residual(const Vector<double>& u, Vector<double>& r);
  /// A backtracking line search: halves the step from `accepted` to `u` while the residual is much worse.
  /// Leaves the system assembled at `u`, and returns the norm of its residual.
  double backtrack(const TransportState& state, const Vector<double>& accepted, double accepted_residual,
                   Vector<double>& u, Vector<double>& r);
  const Result& solve_system(const Vector<double>& b, Vector<double>& x);
  bool conclude(Status status, std::string message);
  bool balanced();
  void show(std::string_view text);

  Model& model_;
  PhaseTimes& seconds_;
  const SimulationOptions& options_;
  SolverOptions goal_;
  Vector<double> b_;
  std::optional<Matrix<double>> A_, pinned_;
  double rate_ = 0;              ///< That of `A_`.
  bool solver_is_stale_ = true;  ///< The solver was set up for an earlier matrix.
  std::unique_ptr<Solver<double>> solver_;
  std::optional<Imbalance> imbalance_;
  SolveStatistics statistics_;
  std::string stage_;
};

}  // namespace linden
