#include "bench/solver_race.hpp"

#include "comm/job_meter.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/timer.hpp"
#include "solve/config.hpp"
#include "solve/direct/lu.hpp"

namespace linden::bench {
namespace {

class Field {
 public:
  explicit Field(const Json& given) : given_(given), entrants_{{"auto", given}} {}

  /// `setting` is one of the preconditioner's options, as KEY=VALUE.
  void add(std::string_view method, std::string_view preconditioner, std::string_view setting = "") {
    Json options = given_;
    if (is_open("method")) options.set("method", method);
    if (is_open("preconditioner")) {
      options.set("preconditioner", preconditioner);
      if (!setting.empty()) options.assign(fmt::format("preconditioner.{}", setting));
    }
    std::string name = type_of(options.at("method")) + " + " + type_of(options.at("preconditioner"));
    if (is_open("preconditioner") && !setting.empty()) name += fmt::format(", {}", setting);
    if (std::ranges::find(entrants_, name, &Entrant::name) == entrants_.end())
      entrants_.push_back({std::move(name), std::move(options)});
  }

  bool is_open(std::string_view key) const { return !given_.find(key) || type_of(given_.at(key)) == "auto"; }
  std::vector<Entrant> take() { return std::move(entrants_); }

 private:
  const Json& given_;
  std::vector<Entrant> entrants_;
};

/// A set-up cannot be stopped, so a factorization enters only if it is sure to end soon.
template <class T>
bool lu_is_affordable(const Matrix<T>& A) {
  constexpr GlobalIndex most_rows = 300'000;
  if (A.rows() > most_rows) return false;
  const LuCost cost = lu_cost(A);
  return cost.fits && cost.flops < 5e10;
}

template <class T>
Finish run_once(const Matrix<T>& A, const Vector<T>& b, const SolverHints<T>& hints, const Entrant& entrant,
                double solves, double to_beat) {
  const Communicator& comm = comm_of(A.layout());
  Finish finish{entrant.name};
  Vector<T> x(A.layout(), T(0), b.columns());
  JobMeter meter(comm);
  const auto solver = make_solver(A, entrant.options, hints);
  // Twice the best time is a clear loss. The ranks agree on that only now and then, as it costs a message.
  const Timer timer;
  const auto in_time = [&](int iteration, double /*residual*/) {
    if (iteration % 8 == 0) finish.cut_off = comm.any(solves * timer.seconds() > 2 * to_beat + 0.01);
    return !finish.cut_off;
  };
  finish.result = solver->solve(b, x, in_time);
  finish.energy = meter.read();
  Result& result = finish.result;
  finish.cut_off = finish.cut_off && !result.converged();
  result.setup_seconds = comm.max(result.setup_seconds);
  result.solve_seconds = comm.max(result.solve_seconds);
  finish.seconds = result.setup_seconds + solves * result.solve_seconds;
  return finish;
}

}  // namespace

template <class T>
std::vector<Entrant> usual_entrants(const Matrix<T>& A, const Json& given) {
  const Profile found = profile(A);
  const bool definite = found.hermitian() && found.definite_diagonal();
  const std::string_view quick = definite ? "cg" : "bicgstab";
  Field field(given);
  if (!field.is_open("method") && !field.is_open("preconditioner")) return field.take();
  if (found.zero_diagonals == found.empty_rows) {
    for (const char* setting : {"", "sweeps=1", "sweeps=3", "coarsening=aggregation", "coarsening=classical",
                                "smoother=gauss_seidel"})
      field.add(quick, "multigrid", setting);
    field.add(definite ? "cg" : "gmres", "multigrid", "coarsening=pairwise");
    field.add(definite ? "pipelined_cg" : "gmres", "multigrid");
    for (const char* name : {"jacobi", "gauss_seidel", definite ? "ic0" : "ilu0", "spai"})
      field.add(quick, name);
    if (agree_on_block_size(A, found, 0) > 1) field.add(quick, "block_jacobi");
    field.add(quick, definite ? "chebyshev" : "jacobi");
    field.add(definite ? "pipelined_cg" : "gmres", definite ? "jacobi" : "ilu0");
  } else if (2 * found.zero_diagonals <= found.rows) {
    field.add("gmres", "schur");
  }
  if (!definite) {
    if (found.hermitian()) field.add("minres", "jacobi", "absolute=true");
    field.add("gmres", "ilut");
  }
  if (field.is_open("preconditioner") && lu_is_affordable(A)) field.add("gmres", "lu");
  return field.take();
}

template <class T>
std::vector<Finish> race(const Matrix<T>& A, const Vector<T>& b, const SolverHints<T>& hints,
                         const std::vector<Entrant>& entrants, double solves,
                         const std::function<void(const Entrant&)>& announce) {
  std::vector<Finish> finishes;
  double best = std::numeric_limits<double>::infinity();
  for (const Entrant& entrant : entrants) {
    announce(entrant);
    Finish finish{entrant.name};
    try {
      finish = run_once(A, b, hints, entrant, solves, best);
      // A first run pays for fresh pages, and a short one is noisy, so contenders go again.
      for (int runs = 1; runs < 3 && finish.result.converged() && finish.seconds < 2 * best &&
                         runs * (finish.result.setup_seconds + finish.result.solve_seconds) < 5;
           ++runs) {
        Finish again = run_once(A, b, hints, entrant, solves, best);
        if (again.result.converged() && again.seconds < finish.seconds) finish = std::move(again);
      }
    } catch (const ResourceError& error) {
      // On several ranks, the others may be waiting for this one and cannot be called back.
      if (comm_of(A.layout()).size() > 1 || finishes.empty()) throw;
      finish.result = {.status = Status::breakdown, .residual = 1, .message = error.what()};
    }
    if (finish.result.converged()) best = std::min(best, finish.seconds);
    finishes.push_back(std::move(finish));
  }
  return finishes;
}

const Finish* winner(const std::vector<Finish>& finishes) {
  constexpr double head_start = 0.95;
  const auto score = [&](const Finish& one) {
    return (&one == finishes.data() ? head_start : 1) * one.seconds;
  };
  const Finish* best = nullptr;
  for (const Finish& finish : finishes) {
    if (finish.result.converged() && (!best || score(finish) < score(*best))) best = &finish;
  }
  return best;
}

#define INSTANTIATE(T)                                                                         \
  template std::vector<Entrant> usual_entrants(const Matrix<T>&, const Json&);                 \
  template std::vector<Finish> race(const Matrix<T>&, const Vector<T>&, const SolverHints<T>&, \
                                    const std::vector<Entrant>&, double,                       \
                                    const std::function<void(const Entrant&)>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::bench
