#include "cli/case_file.hpp"

#include "linden/simulate.hpp"
#include "solve/config/options.hpp"

namespace linden::cli {

Json case_as_invoked(const Invocation& invocation, const std::string& path, std::optional<double> tolerance) {
  Json description = read_case(invocation.context(), path);
  for (const std::string& assignment : invocation.assignments()) {
    // The solver's options need no "solver." before them, so that `--set` reads as it does for `solve`.
    const std::string key = assignment.substr(0, assignment.find_first_of(".="));
    const bool for_solver = key != "version" && write_options(SolverOptions{}).find(key);
    description.assign(for_solver ? "solver." + assignment : assignment);
  }
  if (tolerance) description.set("solver.tolerance", *tolerance);
  return description;
}

}  // namespace linden::cli
