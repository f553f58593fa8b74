#include "comm/launcher.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "core/fail.hpp"

namespace linden {
namespace {

// A step's count, unlike SLURM_NTASKS, is not set in a batch script itself.
constexpr const char* slurm_tasks = "SLURM_STEP_NUM_TASKS";

// Slurm's comes last, since an `mpirun` inside a job starts its daemons as a step.
constexpr const char* size_variables[]{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                       slurm_tasks};
constexpr const char* mpi_variables[]{
    "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",   "MV2_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_ID",
    "PALS_RANKID",          "ALPS_APP_PE"};

}  // namespace

JobLauncher JobLauncher::find() {
  JobLauncher launcher;
  for (const char* name : size_variables) {
    const char* text = std::getenv(name);
    if (!text) continue;
    std::from_chars(text, text + std::strlen(text), launcher.ranks);
    launcher.variable = name;
    break;
  }
  launcher.present = launcher.ranks > 1 ||
                     std::ranges::any_of(mpi_variables, [](const char* name) { return std::getenv(name); });
  return launcher;
}

void JobLauncher::require_joined(int mpi_ranks) const {
  if (ranks <= 1 || mpi_ranks > 1) return;
  if (variable == slurm_tasks) {
    fail<ResourceError>(
        "Slurm started {} tasks, but MPI sees this one alone; give srun an --mpi that this MPI supports, or "
        "use "
        "mpirun. For independent tasks, unset {}",
        ranks, variable);
  }
  fail<ResourceError>(
      "{} is {}, but MPI sees one rank; use the launcher of the MPI that Linden was built with", variable,
      ranks);
}

}  // namespace linden
