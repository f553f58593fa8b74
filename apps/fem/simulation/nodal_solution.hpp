#pragma once

// From a Mesh to the public NodalSolution.

#include <span>
#include <vector>

#include "linden/simulate.hpp"
#include "mesh/mesh.hpp"

namespace linden {

/// Refuses a context of several ranks, since no rank would hold the whole mesh.
void require_one_rank_for_nodal_solution(const Context& context);

/// `width` values for each node, from the mesh's order to its file's.
std::vector<double> in_file_order(const Mesh& mesh, std::span<const double> values, int width = 1);

/// The points and the cells, with no fields.
NodalSolution nodal_solution_on(const Mesh& mesh);

}  // namespace linden
