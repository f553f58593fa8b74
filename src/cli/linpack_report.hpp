#pragma once

// What `linpack` says beyond HPL's own lines.

#include "cli/invocation.hpp"
#include "dense/linpack/tuning.hpp"

namespace linden::cli {

Json linpack_run_json(const dense::Case& wanted, dense::Precision precision, const dense::Figures& figures);

void describe_workers(const dense::Machine& machine, Json& json, Summary& summary);
void describe_tuning(const dense::Tuning& tuning, Json& json, Summary& summary);
/// Where the peak went, who did the work, and the energy. Collective.
void describe_losses(const dense::Machine& machine, const dense::Case& wanted, const dense::Outcome& outcome,
                     Json& json, Summary& summary);

}  // namespace linden::cli
