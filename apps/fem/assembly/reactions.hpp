#pragma once

#include <span>
#include <vector>

#include "mesh/mesh.hpp"

namespace linden {

/// The reaction fluxes at this rank's Dirichlet nodes, summed for each block of faces and of marks.
struct Reactions {
  std::vector<double> faces, marks;
};

/// Shares out the `residuals` of the Dirichlet `nodes` among the blocks of the `dirichlet` boundaries. Where
/// blocks meet, each face at a node first gets the flux density that its other nodes show, and the rest goes
/// by area; so a linear solution's fluxes are exact. Marks get only what no face can claim. Collective.
Reactions share_reactions(const Mesh& mesh, std::span<const int> dirichlet, bool revolved,
                          std::span<const LocalIndex> nodes, std::span<const double> residuals);

}  // namespace linden
