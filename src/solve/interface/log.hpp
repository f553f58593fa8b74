#pragma once

#include <deque>
#include <string>
#include <vector>

#include "linden/solver.hpp"

namespace linden {

/// While one exists, the solvers on its thread leave in it what a Result has no room for.
class SolveLog {
 public:
  /// One candidate's work on one right-hand side.
  struct Run {
    std::int64_t number;  ///< From 1.
    std::string method;
    std::vector<double> history;
    double residual;
  };
  struct LevelSize {
    GlobalIndex rows;
    Offset nonzeros;
  };

  SolveLog();
  SolveLog(const SolveLog&) = delete;
  SolveLog& operator=(const SolveLog&) = delete;
  ~SolveLog();

  /// Neither does anything if this thread has no log.
  static void note_run(const Result& result);
  static void note_hierarchy(std::vector<LevelSize> levels);

  /// The last few.
  const std::deque<Run>& runs() const { return runs_; }
  /// Of every run.
  const std::vector<int>& iterations() const { return iterations_; }
  /// Of the multigrid that was set up last, finest first.
  const std::vector<LevelSize>& hierarchy() const { return hierarchy_; }

 private:
  SolveLog* outer_;
  std::deque<Run> runs_;
  std::vector<int> iterations_;
  std::vector<LevelSize> hierarchy_;
};

}  // namespace linden
