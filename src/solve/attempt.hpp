#pragma once

#include "core/timer.hpp"
#include "solve/automatic.hpp"
#include "solve/problem.hpp"

namespace linden {

/// One right-hand side and what is asked for it.
template <class T>
struct Task {
  const Vector<T>& b;
  const Vector<T>* guess;  ///< Null if it is zero.
  double unit;             ///< A power of two near one over b's largest entry.
  const SolverOptions& options;
  const Callback& callback;
  Timer timer;
};

template <class T>
struct Trial {
  Result result;
  std::optional<Vector<T>> x;  ///< Empty if nothing did better than the guess.
  bool conclusive = false;     ///< No other plan could do better.
};

/// A plan, set up. Every call but the accessors is collective.
template <class T>
class Attempt {
 public:
  /// With `may_adapt`, the method becomes flexible if the preconditioner turns out to need that.
  Attempt(Plan plan, const Problem<T>& problem, bool may_adapt);

  const Plan& plan() const { return plan_; }
  std::string summary() const { return preconditioner_ ? preconditioner_->summary() : ""; }
  /// Throws if its set-up broke down.
  const Operator<T>& preconditioner() const;
  /// Takes new values on the same pattern; false if it must be set up afresh.
  bool update(const Problem<T>& problem) {
    return preconditioner_ && preconditioner_->update(problem.to_precondition());
  }

  /// Lets the method work on the true residual, pass after pass, until that meets the tolerance or
  /// stops falling.
  Trial<T> run(Problem<T>& problem, const Task<T>& task, int patience);

 private:
  Plan plan_;
  std::unique_ptr<Method<T>> method_;
  std::unique_ptr<Preconditioner<T>> preconditioner_;  ///< Null if its set-up broke down,
  std::string failure_;                                ///< for this reason.
};

}  // namespace linden
