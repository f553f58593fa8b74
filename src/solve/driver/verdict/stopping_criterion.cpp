#include "solve/driver/verdict/stopping_criterion.hpp"

#include <algorithm>

namespace linden {
namespace {

/// Two fair norms of one residual differ a little, and that should cost no further pass.
constexpr double slack = 10;

}  // namespace

StoppingCriterion::StoppingCriterion(const ResidualNorms& start, const SolverOptions& options, double epsilon)
    : goal_(residual_goal(start.plain, start.unit, options)),
      rhs_(start.plain.rhs),
      absolute_(options.absolute_tolerance),
      relative_(std::max(options.tolerance, options.reduction * start.plain.residual / start.plain.rhs)),
      epsilon_(epsilon) {}

void StoppingCriterion::note_guess(const Measurement& guess) {
  guess_residuals_.clear();
  for (const FieldNorms& field : guess.fields) guess_residuals_.push_back(field.pooled ? 0 : field.residual);
}

double StoppingCriterion::skeel_excess(const ResidualNorms& norms) const {
  const ResidualNorms::Norms& skeel = norms.weighted;
  if (skeel.residual == 0) return 0;
  return skeel.residual / std::max(slack * slack * tolerance() * skeel.rhs, rounding() * skeel.bound);
}

std::vector<Wide> StoppingCriterion::references(const Measurement& now) const {
  const Wide strongest = std::ranges::max(now.fields, {}, &FieldNorms::source).source;
  std::vector<Wide> all;
  for (const FieldNorms& field : now.fields) {
    const Wide at_first = guess_residuals_.empty() ? 0 : guess_residuals_[all.size()];
    all.push_back(field.source > 0 ? field.source : at_first > 0 ? at_first : strongest);
  }
  return all;
}

bool StoppingCriterion::misses(const FieldNorms& field, Wide reference) const {
  return field.residual > slack * relative_ * reference && field.plain > absolute_;
}

double StoppingCriterion::hidden_residual(const Measurement& now, bool allow_rounding) const {
  const std::vector<Wide> reference = references(now);
  Wide worst = 0;
  for (std::size_t f = 0; f < reference.size(); ++f) {
    const FieldNorms& field = now.fields[f];
    // A huge x for a part with no solution inflates the rounding until it is as large as the sources.
    const bool excused = allow_rounding && at_rounding(field) && field.residual < reference[f] / slack;
    if (misses(field, reference[f]) && !excused) worst = std::max(worst, field.residual / reference[f]);
  }
  return static_cast<double>(worst);
}

PassPlan StoppingCriterion::plan(const Measurement& now, bool plain_met) const {
  const std::size_t count = now.fields.size();
  const std::vector<Wide> reference = references(now);
  const Wide goal = Wide{goal_} / now.norms.unit, spread = std::sqrt(static_cast<Wide>(count));
  // Aim a little low, since the true residual differs from the method's own by rounding.
  const Wide plain_fall = (count == 1 ? 0.99L : 0.8L) * goal / now.total(&FieldNorms::plain);

  PassPlan plan{std::vector<bool>(count)};
  std::vector<Wide> falls(count, 1);
  // Fields with nothing but rounding left get a try only when no other has work.
  for (const bool last_try : {false, true}) {
    for (std::size_t f = 0; f < count; ++f) {
      const FieldNorms& field = now.fields[f];
      if (field.bound > 0 && at_rounding(field) && !last_try) continue;
      const bool too_large = !plain_met && (count == 1 || 2 * spread * field.plain > goal);
      plan.open[f] = too_large || misses(field, reference[f]);
      if (too_large) falls[f] = plain_fall;
      if (field.residual > 0 && field.plain > absolute_) {
        const Wide own = std::max(relative_ * reference[f] / field.residual, absolute_ / field.plain);
        falls[f] = std::min(falls[f], too_large ? slack / 2 * own : own);
      }
    }
    if (std::ranges::count(plan.open, true) > 0) break;
  }

  // A field that the others' rounding would drown out is left to a later pass, which has only its residual.
  const Wide norm = now.total(&FieldNorms::iterated, plan.open);
  const Wide floor = count == 1 ? epsilon_ : std::pow(epsilon_, 0.75);
  Wide target = 0.25;
  for (std::size_t f = 0; f < count; ++f) {
    const Wide share = now.fields[f].iterated / norm;
    if (plan.open[f] && (falls[f] * share >= floor || 2 * spread * share >= 1))
      target = std::min(target, falls[f] * share);
  }
  plan.target = static_cast<double>(std::max(target, floor));
  return plan;
}

}  // namespace linden
