#pragma once

#include "solve/config/options.hpp"
#include "solve/driver/verdict/measurement.hpp"

namespace linden {

/// The loosest of the options' three limits on a residual that starts with these norms, times `unit`.
inline double residual_goal(const ResidualNorms::Norms& start, double unit, const SolverOptions& options) {
  return std::max(
      {options.tolerance * start.rhs, options.absolute_tolerance * unit, options.reduction * start.residual});
}

/// What the next pass of an iteration is to do.
struct PassPlan {
  std::vector<bool> open;  ///< The fields whose residuals the method gets. Others could only drown them out.
  double target = 1;       ///< The share of those residuals' norm that it is to reach.
};

/// What a residual must reach: the tolerance as the caller wrote it, and the same in every field on its own
/// scale. The second part gives way where rounding alone exceeds it.
class StoppingCriterion {
 public:
  /// `epsilon` is that of x.
  StoppingCriterion(const ResidualNorms& start, const SolverOptions& options, double epsilon);

  /// Takes the fields of the first guess. One that nothing drives should be zero, so it is judged by how far
  /// its residual has fallen from there.
  void note_guess(const Measurement& guess);

  /// For the caller's own norm, times the unit.
  double goal() const { return goal_; }
  /// The same as a share of ‖b‖.
  double tolerance() const { return goal_ / rhs_; }
  /// A backward error this small is what rounding x to working precision may leave.
  double rounding() const { return 2 * epsilon_; }

  /// Whether norms with Skeel's weights leave room for a field that is far from converged.
  bool may_hide_a_field(const ResidualNorms& norms) const { return skeel_excess(norms) > 1; }
  /// By what factor they exceed what would rule that out.
  double skeel_excess(const ResidualNorms& norms) const;
  /// The worst ratio of a field's residual to what drives it, among those that miss their goals; otherwise 0.
  /// Unless `allow_rounding`, one that rounding keeps from its goal counts too.
  double hidden_residual(const Measurement& now, bool allow_rounding = true) const;

  /// `plain_met` says whether the caller's own norm needs no more work.
  PassPlan plan(const Measurement& now, bool plain_met) const;

 private:
  std::vector<Wide> references(const Measurement& now) const;
  bool misses(const FieldNorms& field, Wide reference) const;
  bool at_rounding(const FieldNorms& field) const { return field.residual <= rounding() * field.bound; }

  double goal_, rhs_, absolute_;
  double relative_;  ///< What each field's residual is to reach, as a share of its reference.
  double epsilon_;
  std::vector<Wide> guess_residuals_;
};

}  // namespace linden
