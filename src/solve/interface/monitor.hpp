#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "linden/solver.hpp"

namespace linden {

/// Why a method returned. `converged` here is only its own estimate; the verdict comes later.
struct Outcome {
  Status status;
  std::string message;
};

/// Counts iterations, keeps the history, and decides when a method stops. One monitor follows a
/// right-hand side through all the passes that a method makes at it.
class Monitor {
 public:
  struct Limits {
    int iterations = 10000;
    /// If not zero, give up as soon as the rate so far says that more iterations than this are needed.
    int stagnation_limit = 0;
    /// If set, asked at each step. It must give every rank the same answer.
    std::function<bool()> out_of_time;
  };

  explicit Monitor(Limits limits, Callback callback = {})
      : limits_(std::move(limits)), callback_(std::move(callback)) {}

  /// Starts a pass whose residual has norm `initial` and is to reach `target`. Times `relative`,
  /// those norms are shares of ‖b‖.
  void begin(double initial, double target, double relative);

  /// From now on, at most `iterations` more are taken, however slowly the residual falls.
  void allow_only(int iterations);

  /// `observer` gets the residual's norm after each step, before the callback does. It may be empty.
  void observe(std::function<void(double)> observer) { observer_ = std::move(observer); }

  double initial() const { return initial_; }
  double target() const { return target_; }

  /// Call with k = 0 before the first step of a pass, and then after step k with the 2-norm of its
  /// residual. Calling again with the same k replaces the estimate, as at a restart.
  bool done(int k, double residual_norm);
  /// Why `done` said so.
  Outcome outcome() const { return outcome_; }
  Outcome breakdown(std::string_view cause) const;

  int iterations() const { return iterations_; }
  const std::vector<double>& history() const { return history_; }

 private:
  bool stop(Status status, std::string message = "");
  bool too_slow(int k) const;

  Limits limits_;
  Callback callback_;
  std::function<void(double)> observer_;
  double initial_ = 0, target_ = 0, relative_ = 1;
  int iterations_ = 0;
  std::vector<double> history_;
  std::vector<double> best_;  ///< The least residual up to each step of this pass.
  Outcome outcome_{Status::converged, ""};
};

}  // namespace linden
