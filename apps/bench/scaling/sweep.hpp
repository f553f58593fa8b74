#pragma once

// What measuring and predicting a study share.

#include "bench/scaling/study.hpp"

namespace linden::bench {

/// Every combination that the plan asks for and that suits the subject, with no points yet. Collective.
std::vector<Curve> empty_curves(const Subject& subject, const StudyPlan& plan);

/// The subject's size on `ranks` ranks.
Stencil sized(Stencil stencil, const StudyPlan& plan, Scaling scaling, int ranks);
GlobalIndex sized(GlobalIndex rows, const StudyPlan& plan, Scaling scaling, int ranks);

}  // namespace linden::bench
