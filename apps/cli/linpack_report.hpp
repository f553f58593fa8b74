#pragma once

// What `linpack` says beyond HPL's own lines.

#include "cli/invocation.hpp"
#include "linpack/tuning.hpp"

namespace linden::cli {

Json linpack_run_json(const dense::HplCase& wanted, dense::Precision precision,
                      const dense::HplFigures& figures);

void describe_workers(const dense::HplMachine& machine, Json& json, Summary& summary);
void describe_tuning(const dense::Tuning& tuning, Json& json, Summary& summary);
/// Where the peak went, who did the work, and the energy. Collective.
void describe_losses(const dense::HplMachine& machine, const dense::HplCase& wanted,
                     const dense::HplResult& result, Json& json, Summary& summary);

}  // namespace linden::cli
