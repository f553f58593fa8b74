#pragma once

#include "comm/communicator.hpp"
#include "sparse/operator.hpp"

namespace linden {

/// z = M r, rho = r'z and ‖r‖ for a short recurrence. Where a reduction is an all-reduce, the next z and rho
/// are computed early, so that r'r shares their message; but not if this step may be the last.
template <class T>
class PreconditionedResidual {
 public:
  explicit PreconditionedResidual(const Layout& layout)
      : z(layout), rho(layout, 2), rho_old(layout, 2), rr_(layout), fuse_(comm_of(layout).size() > 1) {}

  void start(double norm, double target) {
    norm_ = norm;
    target_ = target;
    rate_ = 0;
    early_ = false;
  }

  /// Sets z and rho, and keeps the rho before as `rho_old`.
  void precondition(const Operator<T>& M, const Vector<T>& r) {
    if (std::exchange(early_, false)) return;
    std::swap(rho, rho_old);
    M.apply_dot(r, z, rho);
  }

  /// x += alpha p and r -= alpha q. Returns the new ‖r‖, for which the host waits.
  double advance(Coefficient<T> alpha, const Vector<T>& p, const Vector<T>& q, Vector<T>& x, Vector<T>& r,
                 const Operator<T>& M) {
    rr_.start(0, kernels::Advance<T>{alpha, p.data(), q.data(), x.data(), r.data()});
    if (fuse_ && rate_ * rate_ * norm_ > target_) {
      rho_old.fuse_with(rr_);  // `precondition` swaps it into rho.
      precondition(M, r);
      early_ = true;
    } else {
      rr_.finish(1);
    }
    const double before = std::exchange(norm_, std::sqrt(rr_.real()));
    rate_ = norm_ / before;
    return norm_;
  }

  /// The rho that the last `advance` was made with.
  double rho_of_step() const { return (early_ ? rho_old : rho).real(); }

  Vector<T> z;
  Reduction<T> rho, rho_old;

 private:
  Reduction<T> rr_;
  bool fuse_, early_ = false;
  double norm_ = 0, target_ = 0, rate_ = 0;
};

}  // namespace linden
