#pragma once

// The last steps in making a rank's mesh.

#include "mesh/mesh.hpp"

namespace linden::meshing {

/// Calls `body` with each block of cells, faces and marks.
template <class Body>
void for_each_block(Mesh& mesh, const Body& body) {
  std::ranges::for_each(mesh.cells, body);
  std::ranges::for_each(mesh.faces, body);
  std::ranges::for_each(mesh.marks, body);
}

/// Extends the coordinates, file order and fields from the owned nodes to the ghosts. Collective.
inline void fetch_ghost_values(Mesh& mesh) {
  const auto extend = [&](auto& values, int width) {
    const std::size_t size = Offset{mesh.local_nodes()} * width;
    mesh.comm().together([&] {
      values.reserve(size);
      values.resize(size);
    });
    mesh.halo->scatter_forward(values, width);
  };
  extend(mesh.coordinates, mesh.dimension);
  extend(mesh.file_order, 1);
  for (NodalField& field : mesh.fields) extend(field.values, field.components);
}

}  // namespace linden::meshing
