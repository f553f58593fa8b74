#include "solve/attempt.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/trace.hpp"
#include "solve/goal.hpp"
#include "solve/singular.hpp"

namespace linden {
namespace {

/// A backward error this small is what rounding x to working precision may leave.
template <class T>
constexpr double rounding = 2 * epsilon<T>;

template <class T>
std::function<bool()> clock_of(const Task<T>& task) {
  if (task.options.max_seconds == 0) return {};
  return [&task] { return comm_of(task.b.layout()).any(task.timer.seconds() >= task.options.max_seconds); };
}

/// The state of one plan's work on one right-hand side.
template <class T>
class Passes {
 public:
  Passes(Problem<T>& problem, const Task<T>& task, int patience)
      : problem_(problem),
        task_(task),
        constants_(problem.profile()),
        monitor_(
            {.iterations = task.options.max_iterations, .patience = patience, .out_of_time = clock_of(task)},
            task.callback),
        now_(measure(task.guess)),
        goal_(now_, task.options),
        imbalance_(constants_.imbalance(task.b, task.unit)) {}

  /// If b cannot be balanced, the aim is the x that leaves nothing but the imbalance.
  bool finished() const {
    return unbalanced() ? now_.stored <= goal_.plain() : goal_.met_by(now_, rounding<T>);
  }

  Outcome pass(Method<T>& method, const Operator<T>& M) {
    if (!(now_.stored > 0)) return stalled();
    // Aim a little low, since the true residual differs from the method's own by rounding.
    double target = 0.99 * goal_.strictest() / now_.stored;
    // Rounding in heavy rows must be filtered out before the method can see the other rows.
    if (problem_.judge().has_heavy_rows()) target = std::max(target, std::pow(epsilon<T>, 0.75));
    target = std::clamp(target, epsilon<T>, 0.25);
    scale(1 / now_.stored, r_, r_);
    problem_.renumber(r_, e_);
    fill(T(0), e_);
    monitor_.begin(1, target, now_.stored / now_.plain.rhs);
    const Outcome outcome =
        trace::phase("iterate", [&] { return method.iterate(problem_.product(), M, r_, e_, monitor_); });

    constants_.remove_from(e_);
    Vector<T> next(problem_.layout());
    problem_.correct(x_ ? &*x_ : task_.guess, now_.stored / task_.unit, e_, next);
    const Measurement after = measure(&next);
    const bool gained = after.stored < now_.stored / 2;
    if (after.stored < now_.stored || goal_.met_by(after, rounding<T>)) x_ = std::move(next), now_ = after;
    return outcome.status == Status::converged && !gained ? stalled() : outcome;
  }

  /// `M` is the preconditioner of a direct solver, or null.
  Trial<T> verdict(Outcome outcome, const Operator<T>* M) {
    const double residual = now_.plain.residual / now_.plain.rhs,
                 backward_error = now_.plain.backward_error();
    const bool interrupted = outcome.status == Status::stopped || outcome.status == Status::max_iterations;
    // A huge x for a system with no solution has a tiny backward error too, but a large residual.
    const bool plain_rounding = backward_error <= rounding<T> && residual < 1e-3;
    bool conclusive = true;
    if (goal_.met_by(now_, rounding<T>)) {
      outcome = {Status::converged, ""};
    } else if (unbalanced()) {
      outcome = {Status::singular,
                 constants_.explain(imbalance_, now_.plain.rhs, task_.unit, problem_.layout().global())};
    } else if (now_.plain.residual <= goal_.plain()) {
      outcome.message +=
          fmt::format("; rows far larger than the rest hide a residual of {:.1e} in the others",
                      now_.weighted.residual / now_.weighted.rhs);
      conclusive = interrupted;
    } else if (const auto cause = M && !interrupted && !plain_rounding
                                      ? find_singularity(problem_, *M, task_.b, residual)
                                      : std::nullopt) {
      outcome = {Status::singular, *cause};
    } else if (plain_rounding || (M && backward_error <= rounding<T>)) {
      outcome = {
          Status::stagnated,
          fmt::format("rounding makes the tolerance unreachable: at a residual of {:.1e}, the backward "
                      "error is already {:.1e}",
                      residual, backward_error)};
    } else {
      conclusive = interrupted;
    }
    Result result{.status = outcome.status,
                  .iterations = monitor_.iterations(),
                  .residual = residual,
                  .backward_error = backward_error,
                  .message = std::move(outcome.message),
                  .history = monitor_.history().empty() ? std::vector{residual} : monitor_.history()};
    return {std::move(result), std::move(x_), conclusive};
  }

 private:
  static Outcome stalled() { return {Status::stagnated, "the true residual stopped falling"}; }
  bool unbalanced() const { return std::abs(imbalance_) > goal_.plain(); }

  Measurement measure(const Vector<T>* x) {
    const trace::Span span(trace::Kind::phase, "true residual");
    Measurement measurement = problem_.judge().measure(task_.b, x, task_.unit, r_);
    if (constants_.remove_from(r_)) measurement.stored = norm(r_);
    return measurement;
  }

  Problem<T>& problem_;
  const Task<T>& task_;
  ConstantNullSpace<T> constants_;
  Monitor monitor_;
  Vector<T> r_{problem_.layout()}, e_{problem_.layout()};
  Measurement now_;
  Goal goal_;
  Wide<T> imbalance_;
  std::optional<Vector<T>> x_;
};

}  // namespace

template <class T>
Attempt<T>::Attempt(Plan plan, const Problem<T>& problem, bool may_adapt) : plan_(std::move(plan)) {
  problem.product();
  try {
    preconditioner_ = make_preconditioner(problem.to_precondition(), plan_.preconditioner);
  } catch (const Breakdown& error) {
    failure_ = error.what();
    return;
  }
  if (may_adapt && preconditioner_->varies()) {
    if (!plan_.method.find("flexible")) plan_.method = resolve_method("gmres", "method");
    plan_.method.set("flexible", true);
  }
  method_ = make_method<T>(problem.layout(), plan_.method);
}

template <class T>
const Operator<T>& Attempt<T>::preconditioner() const {
  if (!preconditioner_) fail("there is no preconditioner: {}", failure_);
  return *preconditioner_;
}

template <class T>
Trial<T> Attempt<T>::run(Problem<T>& problem, const Task<T>& task, int patience) {
  Passes<T> passes(problem, task, patience);
  Outcome outcome{preconditioner_ ? Status::converged : Status::breakdown, failure_};
  while (outcome.status == Status::converged && !passes.finished())
    outcome = passes.pass(*method_, *preconditioner_);
  return passes.verdict(std::move(outcome),
                        plan_.is_direct() && !problem.matrix_free() ? preconditioner_.get() : nullptr);
}

#define INSTANTIATE(T) template class Attempt<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
