#pragma once

// The pure Neumann problem. A steady case with only flux boundaries and no reaction fixes u up to a constant,
// and has a solution only if its sources balance. Every call is collective.

#include <optional>
#include <string>

#include "fem/simulation/model.hpp"

namespace linden {

/// Whether the case has no Dirichlet or Robin condition, no reaction and no time step.
bool is_pure_neumann(const Model& model);

/// False for a flow with a divergence, which acts as a reaction does.
bool annihilates_constants(const Matrix<double>& A);

/// What is left over when sources and sinks are summed.
struct Imbalance {
  double net = 0, gross = 0;
  bool negligible = true;  ///< Quadrature and faceted walls account for it.

  double share() const { return gross > 0 ? std::abs(net) / gross : 0; }
};

/// Takes the imbalance out of `b`, in proportion to each entry's size, and returns it. If A is not symmetric,
/// `pinned` becomes a regular matrix whose solution also solves A x = b.
Imbalance balance_sources(Model& model, const TransportState& state, const Matrix<double>& A,
                          Vector<double>& b, std::optional<Matrix<double>>& pinned);

/// Makes the integral of u zero.
void remove_mean(Model& model, Vector<double>& u);

}  // namespace linden
