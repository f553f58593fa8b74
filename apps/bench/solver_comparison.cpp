#include "bench/solver_comparison.hpp"

#include "comm/job_meter.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/timer.hpp"
#include "solve/choice/fill_estimate.hpp"
#include "solve/choice/structure.hpp"
#include "solve/driver/prepared_system.hpp"
#include "solve/driver/time_limit.hpp"

namespace linden::bench {
namespace {

class CandidateList {
 public:
  explicit CandidateList(const Json& given) : given_(given), candidates_{{"auto", given}} {}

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
    if (std::ranges::find(candidates_, name, &SolverCandidate::name) == candidates_.end())
      candidates_.push_back({std::move(name), std::move(options)});
  }

  bool is_open(std::string_view key) const { return !given_.find(key) || type_of(given_.at(key)) == "auto"; }
  std::vector<SolverCandidate> take() { return std::move(candidates_); }

 private:
  const Json& given_;
  std::vector<SolverCandidate> candidates_;
};

/// The direct solver is entered unless it would take minutes.
template <class T>
bool lu_is_affordable(const Matrix<T>& A) {
  return estimate_fill(A, 1).value().flops < 2e12;
}

template <class T>
CandidateTiming run_once(const LinearSystem<T>& system, const Vector<T>& b, const SolverCandidate& candidate,
                         double solves, double to_beat) {
  const Communicator& comm = comm_of(system.layout());
  CandidateTiming timing{candidate.name};
  Vector<T> x(system.layout(), T(0), b.columns());
  JobMeter meter(comm);
  // Twice the best time is a clear loss, and so is the best time with under a third of the digits.
  const double clear_loss = 2 * to_beat + 0.01;
  const double far_from_done = std::cbrt(read_options<SolverOptions>(candidate.options).tolerance);
  const Timer whole;
  const bool factored = factors_in_time(comm, clear_loss, [&] {
    // A copy with the matrix alone knows nothing that an earlier run found out about it.
    LinearSolver<T> solver(LinearSystem<T>(system).set_operator(system.matrix()), candidate.options);
    const double setup = whole.seconds();
    const auto in_time = [&](int iteration, double residual) {
      // The ranks agree on a loss only now and then, as that costs a message.
      if (comm.size() > 1 && iteration % 8 != 0) return true;
      const double spent = setup + solves * (whole.seconds() - setup);
      const bool far_behind = spent > clear_loss / 2 && residual > far_from_done;
      timing.cut_off = comm.any(spent > clear_loss || far_behind);
      return !timing.cut_off;
    };
    timing.result = solver.solve(b, x, {.monitor = in_time});
  });
  if (!factored) {
    timing.cut_off = true;
    timing.result = {.status = Status::stopped, .residual = 1, .setup_seconds = whole.seconds()};
  }
  timing.energy = meter.read();
  Result& result = timing.result;
  timing.cut_off = timing.cut_off && !result.converged();
  result.setup_seconds = comm.max(result.setup_seconds);
  result.solve_seconds = comm.max(result.solve_seconds);
  timing.seconds = result.setup_seconds + solves * result.solve_seconds;
  return timing;
}

}  // namespace

template <class T>
std::vector<SolverCandidate> usual_candidates(const LinearSystem<T>& system, const Json& given) {
  const Matrix<T>& A = system.matrix();
  const PreparedSystem<T> prepared(system, {}, built_in_traits(/*symmetric=*/true));
  const MatrixProperties& found = prepared.properties();
  const Structure structure = recognise_structure(prepared.by_nodes(), found);
  const bool definite = found.hermitian() && found.definite_diagonal();
  const std::string_view quick = definite ? "cg" : "bicgstab";
  CandidateList list(given);
  if (!list.is_open("method") && !list.is_open("preconditioner")) return list.take();
  if (structure.gradient != Structure::Gradient::none) {
    for (const char* setting : {"", "sweeps=1"}) list.add(definite ? "cg" : "gmres", "ams", setting);
  }
  for (const char* method : {"bicgstab", "gmres"}) {
    const std::string nodes = fmt::format("block_size={}", structure.block_size);
    if (structure.is_transport()) list.add(method, "downwind");
    if (structure.is_porous_flow && structure.has_even_nodes()) list.add(method, "cpr", nodes);
    if (structure.block_size > 1 && structure.has_even_nodes() && !definite) list.add(method, "ilu0", nodes);
    if (!structure.constraints) continue;
    for (const char* setting : {"", "complement=diagonal", "complement=lumped"})
      list.add(method, "schur", setting);
  }
  if (found.zero_diagonals == found.empty_rows && !structure.constraints) {
    for (const char* setting : {"", "sweeps=1", "sweeps=3", "coarsening=aggregation", "coarsening=classical",
                                "smoother=gauss_seidel"})
      list.add(quick, "multigrid", setting);
    list.add(definite ? "cg" : "gmres", "multigrid", "coarsening=pairwise");
    list.add(definite ? "pipelined_cg" : "gmres", "multigrid");
    for (const char* name : {"jacobi", "gauss_seidel", definite ? "ic0" : "ilu0"}) list.add(quick, name);
    // A least-squares inverse takes the cube of a row's length.
    if (definite || found.nonzeros < 16 * found.rows) list.add(quick, "spai");
    if (structure.block_size > 1) list.add(quick, "block_jacobi");
    list.add(quick, definite ? "chebyshev" : "jacobi");
    list.add(definite ? "pipelined_cg" : "gmres", definite ? "jacobi" : "ilu0");
  }
  if (!definite) {
    if (found.hermitian()) list.add("minres", "jacobi", "absolute=true");
    list.add("gmres", "ilut");
  }
  if (list.is_open("preconditioner") && lu_is_affordable(A)) list.add("gmres", "lu");
  return list.take();
}

template <class T>
std::vector<CandidateTiming> compare_solvers(const LinearSystem<T>& system, const Vector<T>& b,
                                             const std::vector<SolverCandidate>& candidates, double solves,
                                             const std::function<void(const SolverCandidate&)>& announce) {
  std::vector<CandidateTiming> timings;
  double best = std::numeric_limits<double>::infinity();
  for (const SolverCandidate& candidate : candidates) {
    announce(candidate);
    CandidateTiming timing{candidate.name};
    try {
      timing = run_once(system, b, candidate, solves, best);
      // A first run pays for fresh pages, and a short one is noisy, so the leading candidates are timed
      // again.
      for (int runs = 1; runs < 3 && timing.result.converged() && timing.seconds < 2 * best &&
                         runs * (timing.result.setup_seconds + timing.result.solve_seconds) < 5;
           ++runs) {
        CandidateTiming again = run_once(system, b, candidate, solves, best);
        if (again.result.converged() && again.seconds < timing.seconds) timing = std::move(again);
      }
    } catch (const ResourceError& error) {
      // On several ranks, the others may be waiting for this one and cannot be called back.
      if (comm_of(system.layout()).size() > 1 || timings.empty()) throw;
      timing.result = {.status = Status::breakdown, .residual = 1, .message = error.what()};
    }
    if (timing.result.converged()) best = std::min(best, timing.seconds);
    timings.push_back(std::move(timing));
  }
  return timings;
}

const CandidateTiming* fastest(const std::vector<CandidateTiming>& timings) {
  constexpr double head_start = 0.95;
  const auto score = [&](const CandidateTiming& one) {
    return (&one == timings.data() ? head_start : 1) * one.seconds;
  };
  const CandidateTiming* best = nullptr;
  for (const CandidateTiming& timing : timings) {
    if (timing.result.converged() && (!best || score(timing) < score(*best))) best = &timing;
  }
  return best;
}

#define INSTANTIATE(T)                                                                               \
  template std::vector<SolverCandidate> usual_candidates(const LinearSystem<T>&, const Json&);       \
  template std::vector<CandidateTiming> compare_solvers(const LinearSystem<T>&, const Vector<T>&,    \
                                                        const std::vector<SolverCandidate>&, double, \
                                                        const std::function<void(const SolverCandidate&)>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::bench
