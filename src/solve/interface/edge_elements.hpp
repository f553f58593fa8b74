#pragma once

// What a system of edge elements carries among its auxiliary matrices.

#include <array>
#include <string_view>

#include "solve/interface/system_data.hpp"

namespace linden {

/// The discrete gradient, with a row for each edge and a column for each node.
inline constexpr std::string_view gradient_name = "gradient";
/// For each axis, the matrix that takes that component of a nodal vector field to the edges.
inline constexpr std::array<std::string_view, 3> interpolation_names{"interpolation_x", "interpolation_y",
                                                                     "interpolation_z"};

/// Adds the interpolations of lowest-order Nédélec elements, from the gradient and its nodes' `points`, which
/// are on `nodes`. The edges' midpoints become the system's. Collective.
template <class T>
void add_interpolations(SystemData<T>& system, const Layout& nodes, const RowData<double>& points);

}  // namespace linden
