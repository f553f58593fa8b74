#pragma once

#include "mesh/mesh.hpp"

namespace linden {

/// Halves every edge. New nodes follow each cell's own geometry, so curved cells stay curved, and nodal
/// fields are interpolated. A pyramid makes 6 pyramids and 4 tetrahedra. Each rank refines its own part.
/// Collective.
Mesh refine(const Mesh& coarse);

}  // namespace linden
