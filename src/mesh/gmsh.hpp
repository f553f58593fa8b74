#pragma once

#include <deque>
#include <map>
#include <string>

#include "mesh/mesh.hpp"

namespace linden::meshing {

/// A mesh as a file lists it: with unused nodes, repeated elements and any orientation.
struct MeshFile {
  HostVector<Point> nodes;
  /// Of any dimension. Their `groups` are the file's numbers, and their nodes index `nodes`.
  std::deque<CellBlock> elements;
  /// By a group's dimension and number.
  std::map<std::pair<int, int>, std::string> names;
  std::vector<NodalField> fields;
  std::string format;  ///< Such as "Gmsh 4.1, binary".
};

/// Reads on this process alone. Errors name the file and the line.
MeshFile read_gmsh(const std::string& path);

}  // namespace linden::meshing
