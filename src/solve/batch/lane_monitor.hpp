#pragma once

#include <optional>

#include "linden/batch.hpp"
#include "solve/batch/batch.hpp"
#include "solve/driver/verdict/stopping_criterion.hpp"

namespace linden {

/// When the systems of a batch stop.
struct BatchStopOptions {
  double tolerance = 1e-8, absolute_tolerance = 0, reduction = 0;
  /// Multigrid that needs more does not suit the system, and the other lanes would wait for it.
  int max_iterations = 200;
};

/// From a solver's options; none if they ask for something that a batch cannot do, such as a method.
std::optional<BatchStopOptions> batch_stop_options(const Json& options);

/// Each system's squared 2-norm of a vector: as it is, and with heavy rows weighted down.
struct LaneSquares {
  PerSystem plain, weighted;
};

/// Applies the solver's stopping criterion to each system. One that has stopped takes steps of zero.
class LaneMonitor {
 public:
  /// `r` is the residual of the first guess.
  LaneMonitor(const LaneSquares& b, const LaneSquares& r, const BatchStopOptions& stop);

  /// Takes the true residuals, and returns whether any system goes on. One does only if its residual has at
  /// least halved since the last call.
  bool judge(const LaneSquares& r);
  /// The same for a method's own residuals after an iteration.
  bool step(const PerSystem& r_squares);
  /// Zero for a system that has stopped, or whose quotient is not finite.
  PerSystem quotient(const PerSystem& above, const PerSystem& below) const;
  std::vector<BatchResult> results() const;

 private:
  struct Lane {
    ResidualNorms norms;
    double plain_goal, weighted_goal;
    bool active = false, finished = false;
    BatchResult result;
  };
  Status status_of(const Lane& lane) const;

  int max_iterations_;
  std::vector<Lane> lanes_;
};

}  // namespace linden
