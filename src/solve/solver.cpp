// The solver that callers hold: it checks arguments, follows the plans, and gives the verdict.

#include "linden/solver.hpp"

#include "core/fail.hpp"
#include "core/timer.hpp"
#include "kernels/verdict.hpp"
#include "solve/automatic.hpp"
#include "solve/judge.hpp"

namespace linden {
namespace {

template <class T>
class Driver final : public Solver<T> {
 public:
  Driver(const Matrix<T>& A, const Json& options, SolverHints<T> hints)
      : options_(read_options<SolverOptions>(options)), hints_(std::move(hints)) {
    if (std::is_same_v<T, float> && !options.find("tolerance")) options_.tolerance = 1e-5;
    update(A);
  }

  void update(const Matrix<T>& A) override {
    const Timer timer;
    if (A.rows() != A.columns())
      fail("the matrix has {} rows and {} columns; it must be square", A.rows(), A.columns());
    system_.emplace(A, options_.storage);
    judge_.emplace(A, system_->profile());
    plan_ = make_plans(system_->profile(), options_).front();
    system_->fast();
    method_ = make_method<T>(A.layout(), plan_.method);
    try {
      const auto& other = hints_.preconditioning_matrix;
      preconditioner_ =
          make_preconditioner(other ? System<T>(*other, options_.storage) : *system_, plan_.preconditioner);
    } catch (const Breakdown& error) {
      preconditioner_.reset();
      failure_ = error.what();
    }
    setup_seconds_ += timer.seconds();
  }

  Result solve(const Vector<T>& b, Vector<T>& x, const Callback& callback) override {
    const Timer timer;
    require_layout("b", b.layout(), system_->layout());
    require_layout("x", x.layout(), system_->layout());
    Result worst;
    for (int j = 0; j < b.columns(); ++j) {
      Vector<T> column = x.column(j);
      Result one = solve_column(b.column(j), column, callback);
      if (j == 0 || (worst.converged() && (!one.converged() || one.residual > worst.residual))) worst = one;
    }
    SolverOptions used = options_;
    used.method = plan_.method;
    used.preconditioner = plan_.preconditioner;
    worst.config = write_options(used);
    worst.method = plan_.name();
    worst.setup_seconds = std::exchange(setup_seconds_, 0);
    worst.solve_seconds = timer.seconds();
    return worst;
  }

 private:
  Result solve_column(const Vector<T>& b, Vector<T>& x, const Callback& callback) {
    const double largest = judge_->largest_entry(b);
    if (largest == 0) {
      fill(T(0), x);
      return {};
    }
    Vector<T> r(b.layout()), e(b.layout()), next(b.layout());
    const double unit = std::ldexp(1.0, -std::ilogb(largest));
    Monitor monitor({.iterations = options_.max_iterations}, callback);
    Measurement now = judge_->measure(b, &x, unit, r);
    const double target = std::max(options_.tolerance * now.plain.rhs, options_.absolute_tolerance * unit);
    Outcome outcome{preconditioner_ ? Status::converged : Status::breakdown, failure_};
    while (now.plain.residual > target && outcome.status == Status::converged) {
      scale(1 / now.stored, r, r);
      fill(T(0), e);
      monitor.begin(1, target / now.stored, now.stored / now.plain.rhs);
      outcome = method_->iterate(*system_->fast(), *preconditioner_, r, e, monitor);
      map(b.layout(), kernels::Correct<T>{now.stored / unit, nullptr, x.data(), e.data(), next.data()});
      const Measurement after = judge_->measure(b, &next, unit, r);
      if (outcome.status == Status::converged && !(after.plain.residual < now.plain.residual / 2)) {
        outcome = {Status::stagnated, "the true residual stopped falling"};
      }
      if (!(after.plain.residual < now.plain.residual)) break;
      copy(next, x);
      now = after;
    }
    if (now.plain.residual <= target) outcome = {Status::converged, ""};
    return {.status = outcome.status,
            .iterations = monitor.iterations(),
            .residual = now.plain.residual / now.plain.rhs,
            .backward_error = now.plain.backward_error(),
            .message = outcome.message,
            .history = monitor.history()};
  }

  SolverOptions options_;
  SolverHints<T> hints_;
  std::optional<System<T>> system_;
  std::optional<Judge<T>> judge_;
  Plan plan_;
  std::unique_ptr<Method<T>> method_;
  std::unique_ptr<Preconditioner<T>> preconditioner_;
  std::string failure_;
  double setup_seconds_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Solver<T>> make_solver(const Matrix<T>& A, const Json& options, const SolverHints<T>& hints) {
  return std::make_unique<Driver<T>>(A, options, hints);
}

#define INSTANTIATE(T) \
  template std::unique_ptr<Solver<T>> make_solver(const Matrix<T>&, const Json&, const SolverHints<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
