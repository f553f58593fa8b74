#pragma once

#include "mesh/whole.hpp"

namespace linden::meshing {

/// Every element of a file that touches a node of this rank's.
struct MeshPart {
  /// With the same blocks on every rank, and no fields. Its nodes are the owned ones and all that its
  /// elements have.
  MeshFile file;
  /// Those nodes' global numbers, which increase, so that all ranks sort the elements that they share alike.
  HostVector<GlobalIndex> numbers;
};

/// Gives `whole.mesh`, whose owned nodes are those of `layout`, its cells, faces, marks and ghosts.
/// Collective.
void organize_part(WholeMesh& whole, const Layout& layout, MeshPart part);

}  // namespace linden::meshing
