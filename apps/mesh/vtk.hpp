#pragma once

// Binary VTK XML files, for ParaView and meshio. Each file appears whole or not at all.

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "mesh/mesh.hpp"

namespace linden {

/// Values to write, `components` for each owned node; any that follow, such as the ghosts', are ignored.
struct OutputField {
  std::string name;
  std::span<const double> values;
  int components = 1;
};

/// Throws the InputError that `write_vtk` would for this extension, so that a run can fail before its work.
void check_vtk_path(const std::string& path);

/// NAME.vtu is one file with the nodes in the mesh file's order, whatever the number of ranks. NAME.pvtu
/// lists a piece for each rank, NAME_RANK.vtu. NAME.pvd is a series of one step.
/// Cells carry their region's number. Collective.
void write_vtk(const std::string& path, const Mesh& mesh, std::span<const OutputField> fields);

/// The steps of a transient run: NAME.pvd lists NAME_0000.vtu and so on (.pvtu on several ranks). The list is
/// replaced after each step, so an interrupted run leaves its finished steps readable.
class VtkSeries {
 public:
  /// NAME is `path` without its extension.
  explicit VtkSeries(const std::string& path);

  /// Collective.
  void write(double time, const Mesh& mesh, std::span<const OutputField> fields);
  /// NAME.pvd
  std::string path() const { return stem_ + ".pvd"; }

 private:
  std::string stem_;
  std::vector<std::pair<double, std::string>> steps_;
};

}  // namespace linden
