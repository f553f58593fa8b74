#include <fmt/core.h>

#include "cli/operands.hpp"
#include "mesh/read.hpp"
#include "mesh/survey.hpp"
#include "solve/config.hpp"
#include "sparse/profile.hpp"

namespace linden::cli {
namespace {

std::string describe_symmetry(bool symmetric, bool hermitian, const Profile& profile) {
  if (symmetric) return "symmetric";
  if (hermitian) return "Hermitian";
  return profile.hermitian() ? "equal to its adjoint up to rounding" : "none";
}

template <class T>
void describe_square(const Matrix<T>& A, Json& json, Summary& summary) {
  const Profile found = profile(A);
  const bool symmetric = is_symmetric(A);
  json.set("symmetric", symmetric);
  summary.add("symmetry", describe_symmetry(symmetric, is_complex<T> && is_symmetric(A, true), found))
      .add("rows", fmt::format("{:.1f} entries on average, {} at most; {} empty",
                               static_cast<double>(A.nonzeros()) / static_cast<double>(A.rows()),
                               found.longest_row, found.empty_rows))
      .add("diagonal",
           fmt::format("{} positive, {} negative, {} zero; dominant in {}", found.positive_diagonals,
                       found.negative_diagonals, found.zero_diagonals, counted(found.dominant_rows, "row")));
}

/// Returns the groups' names, and adds a line for each.
Json describe_groups(const std::vector<MeshSurvey::CountedGroup>& groups, std::string_view label,
                     int dimension, Summary& summary) {
  Json names = Json::array();
  for (const MeshSurvey::CountedGroup& group : groups) {
    names.append(group.name);
    const int below = dimension - group.dimension;
    const char* noun = below == 0 ? "cell" : group.dimension == 0 ? "point" : below == 1 ? "face" : "edge";
    const bool named = group.name != std::to_string(group.number);
    summary.add(label, fmt::format("{}{}: {}", group.name, named ? fmt::format(" ({})", group.number) : "",
                                   counted(group.elements, noun)));
  }
  return names;
}

void report_mesh(const Invocation& invocation, const std::string& path) {
  const Communicator& comm = invocation.context().comm();
  MeshSurvey mesh;
  comm.together([&] {
    if (comm.rank() == 0) mesh = survey_mesh(path);
  });
  Summary summary;
  summary
      .add("mesh", fmt::format("{}: {}-D, {}, {}", path, mesh.dimension, counted(mesh.nodes, "node"),
                               counted(mesh.cells, "cell")))
      .add("format", mesh.format);
  const auto& [lower, upper] = mesh.bounds;
  summary.add("extent", fmt::format("x from {:g} to {:g}, y from {:g} to {:g}, z from {:g} to {:g}", lower[0],
                                    upper[0], lower[1], upper[1], lower[2], upper[2]));
  Json json = Json::object({{"dimension", mesh.dimension}, {"nodes", mesh.nodes}, {"cells", mesh.cells}});
  for (const auto& [type, count] : mesh.cell_types) summary.add(traits(type).name, counted(count, "cell"));
  json.set("regions", describe_groups(mesh.regions, "region", mesh.dimension, summary));
  json.set("boundaries", describe_groups(mesh.boundaries, "boundary", mesh.dimension, summary));
  for (const std::string& field : mesh.fields) summary.add("field", field);
  if (mesh.unused_nodes > 0) summary.add("unused", counted(mesh.unused_nodes, "node") + " in no cell");
  if (mesh.detached > 0) summary.add("unused", counted(mesh.detached, "boundary element") + " on no cell");
  if (!mesh.flat)
    summary.add("note", mesh.dimension == 1
                            ? "it does not lie along x, so it cannot be simulated"
                            : "it is not in a plane of constant z, so it cannot be simulated");
  invocation.print(json, summary.text());
}

class Info final : public Command {
 public:
  void declare(Flags& flags) override { add_matrix_argument(flags, matrix_); }

  Exit run(const Invocation& invocation) override {
    read_options<SolverOptions>(invocation.options());
    if (const Communicator& comm = invocation.context().comm();
        comm.any(comm.rank() == 0 && is_mesh_file(matrix_))) {
      report_mesh(invocation, matrix_);
      return Exit::done;
    }
    const io::MatrixFile file = load_matrix(invocation, matrix_);
    std::visit([&](const auto& A) { report(invocation, file, A); }, file.matrix);
    return Exit::done;
  }

 private:
  template <class T>
  void report(const Invocation& invocation, const io::MatrixFile& file, const Matrix<T>& A) const {
    const double norm = frobenius_norm(A);
    Json json = Json::object({{"rows", A.rows()},
                              {"columns", A.columns()},
                              {"nonzeros", A.nonzeros()},
                              {"field", file.field},
                              {"symmetric", false},
                              {"frobenius_norm", norm}});
    Summary summary;
    summary.add("matrix", describe_matrix(matrix_, A)).add("format", file.format + ", " + file.field);
    if (A.rows() == A.columns()) describe_square(A, json, summary);
    summary.add("norm", fmt::format("{:.10g} (Frobenius)", norm));
    if (file.right_hand_side)
      summary.add("b", counted(file.right_hand_side->columns, "column") + " in the file");
    invocation.print(json, summary.text());
  }

  std::string matrix_;
};

const Registered<Info> info("info", "Describe a matrix or a Gmsh mesh",
                            "  linden info a.mtx.gz\n"
                            "  linden info part.msh\n"
                            "  linden info stencil:27:50 --json");

}  // namespace
}  // namespace linden::cli
