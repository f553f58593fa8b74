#pragma once

#include <optional>

#include "solve/interface/system_data.hpp"

namespace linden {

/// A saddle point [F G; B C], whose constraints are the rows with a zero diagonal or one of the rarer sign,
/// or those that `label_hidden_constraints` found. The figures are means over a sample of rows.
struct Constraints {
  GlobalIndex rows = 0;
  /// G is like a gradient: its rows have entries of both signs. Otherwise they are Lagrange multipliers.
  bool are_pressures = false;
  /// |F 1| over |F| 1 at the lower quartile: near zero for viscosity or elasticity, and of order one for a
  /// mass matrix.
  double reaction = 0;
  double convection = 0;  ///< |F - F'| over |F + F'|.
  double own_weight = 0;  ///< The diagonal of C over that of B diag(F)⁻¹ G.
};

/// Nothing if the matrix has no constraints, or they are most of its rows. Collective.
template <class T>
std::optional<Constraints> find_constraints(const LinearSystem<T>& system,
                                            const MatrixProperties& properties);

}  // namespace linden
