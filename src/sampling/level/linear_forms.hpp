#pragma once

// Without a flow, a sample's matrix and right-hand side are linear in the random coefficients' values at the
// Gauss points. All geometry then goes into two sparse matrices, once, and a batch is assembled by products.

#include <optional>

#include "fem/simulation/model.hpp"
#include "sampling/gauss_points.hpp"

namespace linden::sampling {

/// One bit for each variable that is a random field.
std::uint32_t random_variables(const Case& problem);

/// Whether a value that the boundaries fix is random.
bool fixes_random_values(const Case& problem);

struct LinearForms {
  /// Their values, one after another and behind a single 1, are what the matrices multiply.
  std::vector<PointFormula> coefficients;
  Csr<double> to_entries, to_loads;
};

/// A and b are the model's system with the fields at zero. None if the case is not of that kind, or if the
/// forms would take more than `most_bytes`.
std::optional<LinearForms> find_linear_forms(Model& model, const Csr<double>& A, std::span<const double> b,
                                             double most_bytes);

}  // namespace linden::sampling
