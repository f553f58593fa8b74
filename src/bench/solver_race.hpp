#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/energy.hpp"
#include "linden/solver.hpp"

namespace linden::bench {

struct Entrant {
  std::string name;
  Json options;
};

struct Finish {
  std::string name;
  Result result;         ///< Its times are those of the slowest rank.
  double seconds = 0;    ///< The set-up and all the solves.
  bool cut_off = false;  ///< It was stopped because it had already lost.
  Energy energy;         ///< Of the set-up and one solve.
};

/// `auto` first, and then the configurations that may suit A. Each starts from `given`, and whatever that
/// sets stays. Collective.
template <class T>
std::vector<Entrant> usual_entrants(const Matrix<T>& A, const Json& given);

/// Solves A x = b from zero with each entrant in turn, and charges it one set-up and `solves` solves.
/// Collective.
template <class T>
std::vector<Finish> race(const Matrix<T>& A, const Vector<T>& b, const SolverHints<T>& hints,
                         const std::vector<Entrant>& entrants, double solves,
                         const std::function<void(const Entrant&)>& announce);

/// The quickest that converged, though the first is kept unless it lost by more than timings scatter. Null
/// if none converged.
const Finish* winner(const std::vector<Finish>& finishes);

}  // namespace linden::bench
