#pragma once

#include <optional>

#include "solve/interface/method.hpp"

namespace linden {

/// The sensitivity for a method that has none of its own. It keeps one iterate from shortly before the end,
/// whose error the last iterate then reveals. That costs one copy and one pass.
template <class T>
class Secant {
 public:
  /// Before a pass that is to bring a unit residual down to `target`.
  void begin(double target) {
    target_ = target;
    norm_ = 0;
  }

  /// After each step.
  void observe(const Vector<T>& x, double residual_norm) {
    constexpr double earliest = 300, latest = 3;
    if (norm_ > 0 || !(residual_norm <= earliest * target_ && residual_norm > latest * target_)) return;
    if (!kept_) kept_.emplace(x.layout());
    copy(x, *kept_);
    norm_ = residual_norm;
  }

  /// Once, after the pass. If no iterate was kept, the zero that it started from serves.
  Sensitivity<T> finish(const Vector<T>& x) {
    if (norm_ == 0) return {&x, 1};
    axpy(T(-1), x, *kept_);
    return {&*kept_, 1 / norm_};
  }

 private:
  std::optional<Vector<T>> kept_;
  double target_ = 0;
  double norm_ = 0;  ///< Of the kept iterate's residual; 0 if there is none.
};

}  // namespace linden
