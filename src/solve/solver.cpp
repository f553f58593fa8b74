// The solver that callers hold: it checks arguments, and goes through the plans until one succeeds.

#include "linden/solver.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/timer.hpp"
#include "core/trace.hpp"
#include "solve/attempt.hpp"
#include "solve/direct/lu.hpp"
#include "solve/ginkgo.hpp"
#include "solve/log.hpp"
#include "solve/preconditioning.hpp"
#include "solve/ranks/placed_solver.hpp"

namespace linden {
namespace {

bool is_worse(const Result& a, const Result& b) {
  return a.converged() == b.converged() ? a.residual > b.residual : b.converged();
}

template <class T>
class Driver final : public Solver<T>, public Preconditioning<T> {
 public:
  Driver(const Matrix<T>& A, const Json& options, SolverHints<T> hints)
      : options_(read_options<SolverOptions>(options)), hints_(std::move(hints)) {
    if (std::is_same_v<T, float> && !options.find("tolerance")) options_.tolerance = 1e-5;
    update(A);
  }

  void update(const Matrix<T>& A) override {
    const Timer timer;
    const trace::Span span(trace::Kind::phase, "set up");
    const bool same = problem_ && same_pattern(A, problem_->given());
    problem_ = std::make_unique<Problem<T>>(A, hints_, options_, same ? problem_.get() : nullptr);
    const std::vector<Plan> earlier =
        std::exchange(plans_, make_plans(problem_->profile(), problem_->in_blocks(), options_));
    const auto alike = [](const Plan& a, const Plan& b) { return a.name() == b.name(); };
    const bool same_plans =
        same && std::equal(earlier.begin(), earlier.end(), plans_.begin(), plans_.end(), alike);
    reused_ = same_plans && attempt_ && (hints_.preconditioning_matrix || attempt_->update(*problem_));
    if (!same) lu_cost_.reset();
    if (!same_plans || current_ == 0) notes_.clear();
    if (reused_) problem_->product();
    setup_seconds_ += timer.seconds();
    if (!reused_) set_up(same_plans ? current_ : 0);
  }

  Result solve(const Vector<T>& b, Vector<T>& x, const Callback& callback) override {
    const Timer timer;
    const trace::Span span(trace::Kind::phase, "solve");
    const double earlier_setup = setup_seconds_;
    require_layout("b", b.layout(), problem_->layout());
    require_layout("x", x.layout(), problem_->layout());
    if (b.columns() != x.columns()) fail("b has {} columns, x has {}", b.columns(), x.columns());
    require_distinct("b", b, "x", x);
    std::vector<std::pair<double, double>> largest;
    largest.reserve(b.columns());
    for (int j = 0; j < b.columns(); ++j)
      largest.emplace_back(largest_entry("b", b, j), largest_entry("the first guess", x, j));

    Result worst;
    for (int j = 0; j < b.columns(); ++j) {
      Vector<T> column = x.column(j);
      Result one = solve_column(b.column(j), column, largest[j].first, largest[j].second, callback);
      if (!one.converged() && b.columns() > 1)
        one.message = fmt::format("right-hand side {}: {}", j + 1, one.message);
      const int iterations = std::max(worst.iterations, one.iterations);
      if (j == 0 || is_worse(one, worst)) worst = std::move(one);
      worst.iterations = iterations;
    }
    executor_of(problem_->layout()).synchronize();
    worst.solve_seconds = timer.seconds() - (setup_seconds_ - earlier_setup);
    worst.setup_seconds = std::exchange(setup_seconds_, 0);
    return worst;
  }

  void precondition(const Vector<T>& r, Vector<T>& z) override {
    if (!attempt_) set_up(0);
    // A preconditioner in single precision needs its input of about unit size.
    const double size = largest_entry("the vector to precondition", r, 0);
    if (size == 0) return fill(T(0), z);
    const double unit = std::ldexp(1.0, -std::max(std::ilogb(size), -1000));
    Vector<T> scaled(r.layout()), e(r.layout());
    scale(unit, r, scaled);
    problem_->renumber(scaled, e);
    attempt_->preconditioner().apply(scaled, e);
    problem_->correct(nullptr, 1 / unit, e, z);
  }

 private:
  double largest_entry(std::string_view name, const Vector<T>& vector, int column) {
    const double largest = problem_->judge().largest_entry(vector.column(column));
    if (!std::isfinite(largest)) fail("{} holds a number that is not finite, in column {}", name, column + 1);
    return largest;
  }

  Result solve_column(const Vector<T>& b, Vector<T>& x, double largest_b, double largest_x,
                      const Callback& callback) {
    if (!attempt_) set_up(0);
    if (largest_b == 0) {
      fill(T(0), x);
      return described({.history = {0}});
    }
    // A guess so large that its residual could not even be measured is worse than none.
    const bool use_guess =
        largest_x > 0 && largest_x * problem_->profile().largest_row / largest_b < std::pow(epsilon<T>, -4);
    const double unit = std::ldexp(1.0, -std::max(std::ilogb(largest_b), -1000));
    const Task<T> task{b, use_guess ? &x : nullptr, unit, options_, callback};
    Trial<T> best = escalate(task);
    if (best.x) {
      copy(*best.x, x);
    } else if (!use_guess) {
      fill(T(0), x);
    }
    return std::move(best.result);
  }

  /// Each plan starts from the caller's guess, so that its `config` alone repeats the run.
  Trial<T> escalate(const Task<T>& task) {
    std::optional<Trial<T>> best;
    for (;;) {
      // A set-up kept from earlier values gets only so long to show that it still serves.
      const bool on_trial = reused_ && fresh_iterations_ > 0;
      Trial<T> trial =
          attempt_->run(*problem_, task, on_trial ? fresh_iterations_ + 8 : attempt_->plan().patience);
      trial.result = described(std::move(trial.result));
      SolveLog::note_run(trial.result);
      if (trial.result.converged() && !reused_)
        fresh_iterations_ = std::max(fresh_iterations_, trial.result.iterations);
      if (trial.conclusive) return trial;
      notes_ += fmt::format("{}{} gave up: {}. ", trial.result.method,
                            reused_ ? ", as set up for earlier values," : "", trial.result.message);
      if (!best || trial.result.residual < best->result.residual) best = std::move(trial);
      if (reused_ || current_ + 1 < plans_.size()) {
        set_up(reused_ ? current_ : current_ + 1);
        continue;
      }
      if (plans_.size() > 1) {
        best->result.reason = std::exchange(notes_, "") + "Nothing else is left to try";
        attempt_.reset();  // The next right-hand side starts from the first plan.
      }
      notes_.clear();
      return std::move(*best);
    }
  }

  /// Sets up the first plan from `index` on that is affordable; the last always is.
  void set_up(std::size_t index) {
    const Timer timer;
    const trace::Span span(trace::Kind::phase, "set up a plan");
    attempt_.reset();
    reused_ = false;
    fresh_iterations_ = 0;
    for (current_ = index; !attempt_; ++current_) {
      const bool last = current_ + 1 == plans_.size();
      if (!last && !affordable(plans_[current_])) continue;
      try {
        attempt_ =
            std::make_unique<Attempt<T>>(plans_[current_], *problem_, type_of(options_.method) == "auto");
        break;
      } catch (const ResourceError& error) {
        // On several ranks, the others may be waiting for this one and cannot be called back.
        if (last || comm_of(problem_->layout()).size() > 1) throw;
        notes_ += fmt::format("{} did not fit: {}. ", plans_[current_].name(), error.what());
      }
    }
    executor_of(problem_->layout()).synchronize();
    setup_seconds_ += timer.seconds();
  }

  bool affordable(const Plan& plan) {
    const Communicator& comm = comm_of(problem_->layout());
    if (plan.is_direct() && type_of(options_.preconditioner) == "auto") {
      if (!lu_cost_) lu_cost_ = lu_cost(problem_->to_precondition().matrix());
      const auto tried = [&](const Plan& other) {
        return other.is_direct() && lu_cost_->flops <= other.most_flops;
      };
      return lu_cost_->fits && tried(plan) && std::none_of(plans_.begin(), plans_.begin() + current_, tried);
    }
    return plan.bytes < 1e7 ||
           comm.all(plan.bytes / comm.size() < static_cast<double>(available_host_bytes()));
  }

  Result described(Result result) const {
    const Plan& plan = attempt_->plan();
    SolverOptions used = options_;
    used.method = plan.method;
    used.preconditioner = plan.preconditioner;
    result.config = write_options(used);
    result.method = plan.name();
    const std::string summary = attempt_->summary();
    result.reason = (notes_.empty() ? "" : notes_ + "Next, ") + plan.reason +
                    (plan.reason.empty() || summary.empty() ? "" : "; ") + summary;
    return result;
  }

  SolverOptions options_;
  SolverHints<T> hints_;
  std::unique_ptr<Problem<T>> problem_;
  std::vector<Plan> plans_;
  std::size_t current_ = 0;
  std::unique_ptr<Attempt<T>> attempt_;
  std::optional<LuCost> lu_cost_;
  std::string notes_;         ///< What became of the plans before the current one.
  bool reused_ = false;       ///< The attempt was set up for earlier values,
  int fresh_iterations_ = 0;  ///< and took at most this many iterations for those.
  double setup_seconds_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Solver<T>> make_solver(const Matrix<T>& A, const Json& options, const SolverHints<T>& hints) {
  const Json own = from_ginkgo(options);
  return place_solver<T>(A, read_options<SolverOptions>(own), hints,
                         [&](const Matrix<T>& placed, const SolverHints<T>& placed_hints) {
                           return std::make_unique<Driver<T>>(placed, own, placed_hints);
                         });
}

#define INSTANTIATE(T) \
  template std::unique_ptr<Solver<T>> make_solver(const Matrix<T>&, const Json&, const SolverHints<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
