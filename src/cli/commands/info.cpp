#include <fmt/core.h>

#include "cli/operands.hpp"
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

class Info final : public Command {
 public:
  void declare(Flags& flags) override { add_matrix_argument(flags, matrix_); }

  Exit run(const Invocation& invocation) override {
    read_options<SolverOptions>(invocation.options());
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

const Registered<Info> info("info", "Describe a matrix",
                            "  linden info a.mtx.gz\n"
                            "  linden info stencil:27:50 --json");

}  // namespace
}  // namespace linden::cli
