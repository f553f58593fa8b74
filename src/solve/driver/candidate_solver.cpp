#include "solve/driver/candidate_solver.hpp"

#include <deque>

#include "core/fail.hpp"

namespace linden {

template <class T>
CandidateSolver<T>::CandidateSolver(Candidate candidate, std::unique_ptr<Preconditioner<T>> preconditioner,
                                    const PreparedSystem<T>& system, bool may_adapt)
    : candidate_(std::move(candidate)), preconditioner_(std::move(preconditioner)) {
  system.op();  // Its SpMV format belongs to the set-up.
  try {
    preconditioner_->setup(system.system());
  } catch (const Breakdown& error) {
    failure_ = error.what();
    return;
  }
  // Flexible GMRES also saves the last application of the preconditioner, which for an exact one is half of
  // all.
  const Traits traits = preconditioner_->traits();
  if (may_adapt && (!traits.linear || (traits.exact && candidate_.method.find("flexible")))) {
    if (!candidate_.method.find("flexible")) candidate_.method = resolve_method("gmres", "method");
    candidate_.method.set("flexible", true);
  }
  method_ = make_method<T>(system.layout(), candidate_.method);
}

template <class T>
const Operator<T>& CandidateSolver<T>::preconditioner() const {
  if (!method_) fail("there is no preconditioner: {}", failure_);
  return *preconditioner_;
}

template <class T>
bool CandidateSolver<T>::update(const PreparedSystem<T>& system, Change change) {
  if (!method_) return false;
  gain_ = 0;
  system.op();
  if (change == Change::only_operator) return true;
  const bool was_linear = preconditioner_->traits().linear;
  try {
    preconditioner_->setup(system.system(), Reuse::pattern);
  } catch (const Breakdown&) {
    return false;
  }
  const Traits traits = preconditioner_->traits();
  stale_ = traits.stale;
  if (!stale_) fresh_iterations_ = 0;
  return traits.linear == was_linear;
}

template <class T>
int CandidateSolver<T>::stagnation_limit() const {
  // A stale preconditioner may take 8 more iterations than the fresh one did.
  return stale_ && fresh_iterations_ > 0 ? fresh_iterations_ + 8 : candidate_.stagnation_limit;
}

template <class T>
Corrector<T> CandidateSolver<T>::corrector(const PreparedSystem<T>& system) {
  const bool inverts_A =
      preconditioner_->traits().exact && !system.system().matrix_free() && !data_of(system.system()).P;
  return {*method_, *preconditioner_, inverts_A, secant_, gain_};
}

template <class T>
Solution<T> CandidateSolver<T>::conclude(const Corrector<T>& corrector, OuterIteration<T>& iteration,
                                         Outcome outcome) {
  outcome = iteration.reduce_error(corrector, std::move(outcome));
  Solution<T> solution = iteration.verdict(
      std::move(outcome), corrector.exact ? std::optional(regularity_of(corrector.M)) : std::nullopt);
  if (solution.result.converged() && !stale_)
    fresh_iterations_ = std::max(fresh_iterations_, solution.result.iterations);
  return solution;
}

template <class T>
Solution<T> CandidateSolver<T>::solve(PreparedSystem<T>& system, const RightHandSide<T>& rhs) {
  try {
    OuterIteration<T> iteration(system, rhs, stagnation_limit());
    if (!method_) return iteration.verdict({Status::breakdown, failure_});
    const Corrector<T> parts = corrector(system);
    Outcome outcome = iteration.run(parts);
    // Few matrices have a floating part beside others, so that is looked for only when something is amiss.
    if (outcome.status != Status::stopped && iteration.in_doubt() &&
        system.null_space().find_floating_parts()) {
      gain_ = 0;
      return solve(system, rhs);
    }
    return conclude(parts, iteration, std::move(outcome));
  } catch (const Breakdown& error) {  // A caller's code failed outside the iteration, as on the first guess.
    const double unknown = std::numeric_limits<double>::infinity();
    return {{.status = Status::breakdown,
             .residual = unknown,
             .backward_error = unknown,
             .message = error.what(),
             .history = {unknown}}};
  }
}

template <class T>
int CandidateSolver<T>::panel_width(const PreparedSystem<T>& system, const RightHandSide<T>& rhs) const {
  if (!method_) return 1;
  const Layout& layout = system.layout();
  const Communicator& comm = comm_of(layout);
  const int indexable = std::numeric_limits<LocalIndex>::max() / std::max(comm.max(layout.owned()), 1);
  if (rhs.options.panel > 0) return std::min(rhs.options.panel, indexable);

  // A direct solver's blocked substitution gains from a panel, and needs no more steps. An iteration takes
  // the steps of its slowest column on longer vectors, which can cost all that is saved on the matrix.
  constexpr int widest = 8;
  return preconditioner_->traits().exact && rhs.options.max_seconds == 0 ? std::min(widest, indexable) : 1;
}

template <class T>
std::vector<std::optional<Solution<T>>> CandidateSolver<T>::solve_together(
    PreparedSystem<T>& system, std::span<const RightHandSide<T>> all) {
  std::vector<std::optional<Solution<T>>> solutions(all.size());
  try {
    std::deque<OuterIteration<T>> iterations;
    std::vector<OuterIteration<T>*> unfinished;
    double target = 1;
    for (const RightHandSide<T>& rhs : all) {
      OuterIteration<T>& iteration = iterations.emplace_back(system, rhs, stagnation_limit());
      if (iteration.finished() || !(iteration.relative_residual() > 0)) continue;
      unfinished.push_back(&iteration);
      target = std::min(target, iteration.begin_pass());
    }
    const auto width = static_cast<int>(unfinished.size());
    if (width < 2) return solutions;
    if (!panel_ || panel_->columns() != width) panel_.emplace(system.layout(), width, candidate_.method);
    const Outcome shared = panel_->iterate(system.op(), *preconditioner_, unfinished, target);

    for (std::size_t j = 0; j < all.size(); ++j) {
      OuterIteration<T>& iteration = iterations[j];
      if (std::ranges::count(unfinished, &iteration) == 0) continue;
      const Corrector<T> parts = corrector(system);
      Outcome outcome = iteration.run(parts, iteration.end_pass(shared));
      if (outcome.status != Status::stopped && iteration.in_doubt()) continue;
      Solution<T> solution = conclude(parts, iteration, std::move(outcome));
      if (solution.result.converged() || solution.result.status == Status::stopped)
        solutions[j] = std::move(solution);
    }
  } catch (const Breakdown&) {  // NOLINT(bugprone-empty-catch): it recurs, and is reported, when the column
                                // is solved alone.
  }
  return solutions;
}

#define INSTANTIATE(T) template class CandidateSolver<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
