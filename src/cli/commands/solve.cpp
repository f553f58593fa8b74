#include <array>

#include "cli/operands.hpp"
#include "cli/progress.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "linden/io.hpp"
#include "solve/config.hpp"

namespace linden::cli {
namespace {

/// A 1, summed on the host so that no fast format is built for one product.
template <class T>
Vector<T> row_sums(const Matrix<T>& A, std::string_view name) {
  HostVector<T> sums(A.layout().owned());
  A.layout().comm().together([&] {
    for_each_row(A.data().owned.offsets(), [&](LocalIndex row) {
      Wide<T> sum = 0;
      for (const Csr<T>* block : {&A.data().owned, &A.data().ghost}) {
        for (Offset k = block->begin(row); k < block->end(row); ++k) sum += block->value(k);
      }
      sums[row] = static_cast<T>(sum);
      if (!is_finite(sums[row]))
        fail("{}: the sum of row {} overflows, so A·1 cannot be b; give --rhs", name,
             A.layout().first() + row + 1);
    });
  });
  return Vector<T>(A.layout(), sums);
}

std::shared_ptr<const Vector<double>> to_coordinates(const Layout& unknowns, io::Entries entries) {
  if (entries.columns > 3 || unknowns.global() % entries.rows != 0) {
    fail(
        "{}: coordinates need 1 to 3 columns and a row for each node, with the matrix's {} rows shared "
        "equally "
        "among the nodes; these are {} by {}",
        entries.origin, unknowns.global(), entries.rows, entries.columns);
  }
  const Layout nodes = Layout::even(unknowns.executor(), unknowns.comm(), entries.rows);
  return std::make_shared<const Vector<double>>(io::to_vector<double>(nodes, std::move(entries)));
}

class Solve final : public Command {
 public:
  void declare(Flags& flags) override {
    add_matrix_argument(flags, matrix_);
    flags.add("--rhs", rhs_, "FILE",
              "b, with any number of columns; by default the matrix file's own, else A·1");
    flags.add("--guess", guess_, "FILE", "The first guess; by default zero");
    flags.add("--coordinates", coordinates_, "FILE",
              "A row for each mesh node, whose unknowns are consecutive");
    flags.add("--config", config_, "FILE",
              "Options as JSON (Linden's, such as the `config` of an earlier --json, or Ginkgo's) or as key "
              "= value lines");
    flags.add("--tolerance", tolerance_, "T",
              "The goal for ‖b - A x‖ / ‖b‖; by default 1e-8, or 1e-5 in single precision");
    flags.add("--max-iterations", max_iterations_, "N", "The most iterations for one right-hand side");
    add_precision_flag(flags, precision_);
    flags.add("-o,--output", output_, "FILE", "Write x, as .mtx, .petsc, .npy, .npz or .csv");
  }

  Exit run(const Invocation& plain) override {
    const Invocation invocation = plain.configured_by(config_);
    Json options = invocation.options();
    if (tolerance_) options.set("tolerance", *tolerance_);
    if (max_iterations_) options.set("max_iterations", *max_iterations_);
    const Json preconditioner = read_options<SolverOptions>(options).preconditioner;
    check_output(invocation, output_, {matrix_, rhs_, coordinates_, config_});

    Progress progress(invocation.context());
    progress.show("reading " + matrix_);
    const Timer reading;
    Vectors vectors{load_vector(invocation, rhs_), load_vector(invocation, guess_),
                    load_vector(invocation, coordinates_)};
    io::MatrixFile file =
        load_matrix(invocation, matrix_, coordinates_.empty() && !depends_on_numbering(preconditioner));
    if (!vectors.b) vectors.b = std::move(file.right_hand_side);
    return with_scalar(file, {&vectors.b, &vectors.guess}, precision_, [&]<class T>(const Matrix<T>& A) {
      if (A.rows() != A.columns())
        fail("{}: the matrix is {} by {}, but only a square one can be solved", file.origin, A.rows(),
             A.columns());
      Problem<T> problem = pose(A, file, std::move(vectors));
      problem.read_seconds = reading.seconds();
      if (!output_.empty()) io::check_writable(A.layout().comm(), output_, A.rows() * problem.b.columns());

      progress.show("setting up");
      const Result result =
          make_solver(A, options, problem.hints)->solve(problem.b, problem.x, progress.callback());
      if (!output_.empty()) {
        progress.show("writing " + output_);
        write_vector(output_, file.to_user(std::move(problem.x)));
      }
      exhibit(invocation, A, file);
      progress.clear();
      report(invocation, A, problem, result);
      return result.converged() ? Exit::done : Exit::goal_missed;
    });
  }

 private:
  struct Vectors {
    std::optional<io::Entries> b, guess, coordinates;
  };

  template <class T>
  struct Problem {
    Vector<T> b, x;
    SolverHints<T> hints;
    std::string b_source;
    double read_seconds = 0;
  };

  template <class T>
  Problem<T> pose(const Matrix<T>& A, const io::MatrixFile& file, Vectors vectors) const {
    const auto read = [&](io::Entries& entries) {
      return file.from_user(io::to_vector<T>(file.user_layout(A.layout()), std::move(entries)));
    };
    const std::string source = !vectors.b ? "A·1" : rhs_.empty() ? matrix_ : rhs_;
    Vector<T> b = vectors.b ? read(*vectors.b) : row_sums(A, matrix_);
    Vector<T> x = vectors.guess ? read(*vectors.guess) : Vector<T>(A.layout(), T(0), b.columns());
    if (x.columns() != b.columns())
      fail("{}: the guess has {}, but b has {}", guess_, counted(x.columns(), "column"), b.columns());
    SolverHints<T> hints;
    if (vectors.coordinates) hints.coordinates = to_coordinates(A.layout(), std::move(*vectors.coordinates));
    return {std::move(b), std::move(x), std::move(hints), source};
  }

  template <class T>
  void report(const Invocation& invocation, const Matrix<T>& A, const Problem<T>& problem,
              const Result& result) const {
    std::array seconds{problem.read_seconds, result.setup_seconds, result.solve_seconds};
    A.layout().comm().all_reduce(std::span<double>(seconds), Combine::max);
    Json json = Json::object({
        {"status", to_string(result.status)},
        {"message", result.message},
        {"iterations", result.iterations},
        {"residual", result.residual},
        {"backward_error", result.backward_error},
        {"rows", A.rows()},
        {"nonzeros", A.nonzeros()},
        {"rhs", problem.b_source},
        {"method", result.method},
        {"reason", result.reason},
        {"config", result.config},
        {"seconds", Json::object({{"read", seconds[0]}, {"setup", seconds[1]}, {"solve", seconds[2]}})},
    });
    const std::string origin = !rhs_.empty()                 ? rhs_
                               : problem.b_source == matrix_ ? "the matrix file's own right-hand side"
                                                             : "A·1, as no --rhs was given";
    Summary summary;
    summary.add("matrix", describe_matrix(matrix_, A))
        .add("b", problem.b.columns() == 1 ? origin : origin + ", " + counted(problem.b.columns(), "column"))
        .add("method", result.method)
        .add("because", result.reason);
    invocation.describe_machine(A.layout(), json, summary);
    summary
        .add("time", fmt::format("read {}, set-up {}, solve {}", duration(seconds[0]), duration(seconds[1]),
                                 duration(seconds[2])))
        .add("result", fmt::format("{} after {}, with ‖b - A x‖ / ‖b‖ = {:.2e}", to_string(result.status),
                                   counted(result.iterations, "iteration"), result.residual))
        .add("cause", result.message)
        .add("x", output_.empty() || result.converged()
                      ? output_
                      : output_ + " holds the best x found, which misses the goal");
    invocation.print(json, summary.text());
  }

  std::string matrix_, rhs_, guess_, coordinates_, config_, precision_, output_;
  std::optional<double> tolerance_, max_iterations_;
};

const Registered<Solve> solve("solve", "Solve A x = b",
                              "  linden solve stencil:7:100\n"
                              "  linden solve a.mtx --rhs b.mtx --tolerance 1e-10 -o x.mtx\n"
                              "  linden solve a.mtx --set method=gmres --set method.restart=60\n"
                              "  mpirun -n 4 linden solve a.petsc --json");

}  // namespace
}  // namespace linden::cli
