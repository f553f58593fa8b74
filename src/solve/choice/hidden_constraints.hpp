#pragma once

#include <optional>
#include <string_view>

#include "solve/interface/system_data.hpp"

namespace linden {

/// The last of the two fields that `label_hidden_constraints` makes.
inline constexpr std::string_view hidden_constraints_name = "hidden constraints";

/// If A is a saddle point whose constraints have a tiny diagonal of the usual sign, makes them a field of the
/// system, and returns A without those diagonal entries, which would mislead an equilibration. No scaling
/// changes the answer. For most matrices, their properties show that there are none. Collective.
template <class T>
std::optional<Matrix<T>> label_hidden_constraints(SystemData<T>& system, const Matrix<T>& A,
                                                  const MatrixProperties& properties);

}  // namespace linden
