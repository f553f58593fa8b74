#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/energy.hpp"
#include "linden/linear_solver.hpp"

namespace linden::bench {

struct SolverCandidate {
  std::string name;
  Json options;
};

struct CandidateTiming {
  std::string name;
  Result result;         ///< Its times are those of the slowest rank.
  double seconds = 0;    ///< The set-up and all the solves.
  bool cut_off = false;  ///< Stopped early, being far slower than the best so far.
  Energy energy;         ///< Of the set-up and one solve.
};

/// `auto` first, and then the configurations that may suit A. Options that `given` sets are
/// kept in all of them. Collective.
template <class T>
std::vector<SolverCandidate> usual_candidates(const LinearSystem<T>& system, const Json& given);

/// Solves A x = b from zero with each candidate in turn, and charges it one set-up and `solves` solves.
/// Collective.
template <class T>
std::vector<CandidateTiming> compare_solvers(const LinearSystem<T>& system, const Vector<T>& b,
                                             const std::vector<SolverCandidate>& candidates, double solves,
                                             const std::function<void(const SolverCandidate&)>& announce);

/// The quickest that converged, but the first wins a tie within timing noise. Null
/// if none converged.
const CandidateTiming* fastest(const std::vector<CandidateTiming>& timings);

}  // namespace linden::bench
