#pragma once

#include <memory>

#include "bench/scaling/operation.hpp"
#include "solve/interface/method.hpp"

namespace linden::bench {

/// One run of an operation, with its vectors: what is timed on real ranks and on simulated ones.
template <class T>
class Steps {
 public:
  /// With no method, the steps are SpMVs. `b` must outlive this.
  Steps(const Vector<T>& b, std::unique_ptr<Method<T>> method) : b_(b), method_(std::move(method)) {}

  /// Must come before each run. Collective.
  void prepare() {
    scale(1 / norm(b_), b_, r_);
    fill(T(0), x_);
  }

  /// Returns the steps taken, which are fewer if the method ends early. Collective.
  int run(const Operator<T>& A, const Operator<T>& M, int steps = steps_in_a_run) {
    if (!method_) {
      for (int k = 0; k < steps; ++k) A.apply(r_, x_);
      return steps;
    }
    Monitor monitor({.iterations = steps});
    monitor.begin(1, 0, 1);
    method_->iterate(A, M, r_, x_, monitor);
    return monitor.iterations();
  }

 private:
  const Vector<T>& b_;
  std::unique_ptr<Method<T>> method_;
  Vector<T> r_{b_.layout()}, x_{b_.layout()};
};

}  // namespace linden::bench
