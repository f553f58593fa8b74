#pragma once

#include "solve/config.hpp"
#include "solve/judge.hpp"

namespace linden {

/// What a residual must reach, in a Measurement's units: the tolerance as the caller wrote it, and
/// the same with heavy rows weighted down, so that those cannot hide the error in the others.
class Goal {
 public:
  Goal(const Measurement& start, const SolverOptions& options)
      : plain_(loosest(start.plain, start.unit, options)),
        weighted_(loosest(start.weighted, start.unit, options)) {}

  double plain() const { return plain_; }
  /// A plain residual this small meets both.
  double strictest() const { return weighted_; }

  /// The weighted part gives way where rounding alone exceeds it.
  bool met_by(const Measurement& now, double rounding) const {
    return now.plain.residual <= plain_ &&
           (now.weighted.residual <= weighted_ || now.weighted.backward_error() <= rounding);
  }

 private:
  static double loosest(const Measurement::Norms& start, double unit, const SolverOptions& options) {
    return std::max({options.tolerance * start.rhs, options.absolute_tolerance * unit,
                     options.reduction * start.residual});
  }

  double plain_, weighted_;
};

}  // namespace linden
