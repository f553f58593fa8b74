#pragma once

// The steps from a file's elements to each rank's mesh. All but the last run on one process.

#include "mesh/geometry.hpp"
#include "mesh/gmsh.hpp"

namespace linden::meshing {

/// All of a mesh, in one process.
struct WholeMesh {
  /// Without its halo and coordinates. It may be a curve or a surface that is not flat.
  Mesh mesh;
  HostVector<Point> nodes;
  Extent bounds;
  /// Whether the coordinates beyond the mesh's dimension are constant.
  bool flat = true;
  /// Elements of boundaries that were left out because they lie on no cell.
  std::int64_t detached = 0;
};

/// Drops unused nodes and repeated cells, orders the rest along a space-filling curve, orients the cells and
/// finds the faces. Errors do not name the file.
WholeMesh organize(MeshFile file);

/// The indices of `chosen` points in the order of Hilbert's curve through `bounds`.
HostVector<LocalIndex> hilbert_order(std::span<const Point> points, HostVector<LocalIndex> chosen,
                                     const Extent& bounds);

/// Mirrors the cells whose Jacobian is negative, if the mesh is flat. Throws for a degenerate cell.
void orient_cells(WholeMesh& whole);

/// Fills `faces`. `named` are elements of one dimension less than the cells, with the numbers of their
/// groups.
void find_faces(WholeMesh& whole, const std::vector<const CellBlock*>& named);

/// A rank for each node, such that few cells span ranks. The nodes must be in the order of `hilbert_order`.
HostVector<int> partition_nodes(const Mesh& mesh, LocalIndex nodes, int ranks);

/// Shares out the first rank's mesh, which must be flat; the other ranks give an empty one. Collective.
Mesh distribute(const Executor& executor, const Communicator& comm, WholeMesh whole);

}  // namespace linden::meshing
