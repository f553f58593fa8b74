#pragma once

#include <string>

#include "mesh/mesh.hpp"

namespace linden {

/// Whether the file is named or begins like a Gmsh mesh. A pipe is judged by its name alone.
bool is_mesh_file(const std::string& path);

/// Reads a Gmsh file (2.2 or 4.1, text or binary) and shares it among the ranks. A bad file or a degenerate
/// element is an InputError on every rank, and so is a 2-D mesh that is not in a plane of constant z, or a
/// 1-D mesh that is not along x. Collective.
Mesh read_mesh(const Executor& executor, const Communicator& comm, const std::string& path);

/// How `read_mesh` reads a large file that all ranks see: none of them holds more than its share.
Mesh read_mesh_in_slices(const Executor& executor, const Communicator& comm, const std::string& path);

/// On this process alone, and only for `write_vtk`: the mesh may be curved, and counts as 3-D.
Mesh read_mesh_to_view(const Executor& executor, const std::string& path);

}  // namespace linden
