#pragma once

#include <string>

#include "mesh/mesh.hpp"

namespace linden {

/// Whether the file is named or begins like a Gmsh mesh.
bool is_mesh_file(const std::string& path);

/// Reads a Gmsh file (2.2 or 4.1, text or binary) and shares it among the ranks. A bad file or a degenerate
/// element is an InputError on every rank. Collective.
Mesh read_mesh(const Executor& executor, const Communicator& comm, const std::string& path);

}  // namespace linden
