#pragma once

#include <functional>
#include <optional>

#include "linden/vector.hpp"

namespace linden {

/// The products of K x = θ L x, for a definite L and a nearly symmetric K, with M ≈ L⁻¹. All the columns of a
/// Vector together make one x.
struct PencilProducts {
  std::function<Vector<double>(const Vector<double>&)> K, L, M;
};

struct EigenvalueGoal {
  double negligible;  ///< The search ends below this,
  double tolerable;   ///< or below this once it gains little.
};

/// A rough eigenvector for the least θ, by LOBPCG (Knyazev 2001). Nothing unless |θ| is tolerable. A far more
/// negative θ is taken for a flaw of K, and the search stops short of it. Collective.
std::optional<Vector<double>> least_eigenvector(const PencilProducts& products, Vector<double> start,
                                                const EigenvalueGoal& goal);

}  // namespace linden
