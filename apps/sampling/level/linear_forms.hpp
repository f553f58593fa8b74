#pragma once

// Without a flow, a sample's matrix and right-hand side are linear in the random coefficients' values at the
// quadrature points. The assembler's element matrices for unit coefficients then go into two sparse matrices,
// once, and a whole batch is assembled by two SpMVs.

#include <optional>

#include "fem/simulation/model.hpp"
#include "sampling/level/batched_formula.hpp"

namespace linden::sampling {

/// One bit for each variable that is a random field.
std::uint32_t random_variables(const Case& problem);

/// Whether any Dirichlet value is random.
bool has_random_dirichlet(const Case& problem);

struct LinearForms {
  /// The matrices multiply a vector that holds a 1, and then each coefficient at each of its points.
  std::vector<PointFormula> coefficients;
  Csr<double> to_entries, to_loads;  ///< They give the values of A, and b.
};

/// A and b are the model's system with the fields at zero. Empty if the system is not linear in its random
/// coefficients, or if the forms would take more than `most_bytes`.
std::optional<LinearForms> find_linear_forms(Model& model, const Csr<double>& A, std::span<const double> b,
                                             double most_bytes);

}  // namespace linden::sampling
