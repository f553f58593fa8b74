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

/// One rank's range of a file's nodes, elements and values. Nodes are known only by their tags, since they
/// may be in another slice. All slices of a file have the same blocks and sections.
struct MeshSlice {
  struct NodeData {
    NodalField field;
    HostVector<std::int64_t> tags;
  };

  /// With no fields. Its elements' nodes index `mentions`.
  MeshFile file;
  HostVector<std::int64_t> node_tags, mentions;
  std::vector<NodeData> sections;
};

/// As `read_gmsh`, but it keeps only the slice `part` of `parts`, and passes over the others where it can.
MeshSlice read_gmsh_slice(const std::string& path, int part, int parts);

}  // namespace linden::meshing
