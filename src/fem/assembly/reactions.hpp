#pragma once

#include <span>
#include <vector>

#include "mesh/mesh.hpp"

namespace linden {

/// What enters at this rank's fixed nodes, by the block that it enters through.
struct Reactions {
  std::vector<double> faces, marks;
};

/// Shares out the `residuals` of the fixed `nodes` among the blocks of the `fixed` boundaries. Where blocks
/// meet, each face at a node first gets the flux density that its other nodes show, and the rest goes by
/// area; so a linear solution's flows are exact. Marks get only what no face can claim. Collective.
Reactions share_reactions(const Mesh& mesh, std::span<const int> fixed, bool revolved,
                          std::span<const LocalIndex> nodes, std::span<const double> residuals);

}  // namespace linden
