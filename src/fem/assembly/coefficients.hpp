#pragma once

// From the user's formulas to those that kernels evaluate.

#include <array>
#include <optional>
#include <string>

#include "fem/assembly/nodal_values.hpp"
#include "fem/assembly/transport.hpp"
#include "kernels/assembly/transport.hpp"

namespace linden {

/// With the coordinates that the mesh lacks replaced by their values.
Formula on_mesh(Formula formula, const Mesh& mesh);

/// A formula's code at one time, which is folded in so that no point spends work on it.
class TimedFormula {
 public:
  TimedFormula(Formula formula = {}) : formula_(std::move(formula)) {}
  const Formula& formula() const { return formula_; }
  /// Valid until the next call.
  const kernels::Program& at(const Executor& executor, double time);

 private:
  Formula formula_;
  std::optional<double> time_;
  CompiledFormula compiled_;
};

/// A material's terms, with the divergences that the residual needs.
class CellCoefficients {
 public:
  using Term = kernels::Transport::Term;
  CellCoefficients(const Material& material, const Mesh& mesh, const TransportEquation& equation);

  const Formula& operator[](int term) const { return terms_[term].formula(); }
  /// ρ a·n, on a face.
  Formula outflow() const;
  bool same_flow(const CellCoefficients& other) const;
  /// A bit for each variable that the matrix uses, and for each that it or the right-hand side does.
  std::uint32_t matrix_variables() const;
  std::uint32_t variables() const { return matrix_variables() | (*this)[Term::source].variables(); }
  const GradientRows& gradients() const { return gradients_; }

  /// Throws if a constant is not finite.
  kernels::Transport at(const Executor& executor, double time);
  /// Says in words what a kernel found wrong with the terms.
  std::string describe(int fault) const;

 private:
  /// The derivative along a coordinate, through u and the fields too.
  Formula along(const Formula& formula, int direction);

  std::string region_;
  bool isotropic_;
  std::array<TimedFormula, Term::term_count> terms_;
  GradientRows gradients_{};
  int next_row_ = kernels::variable::first_gradient;
};

}  // namespace linden
