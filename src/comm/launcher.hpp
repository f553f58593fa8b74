#pragma once

// What the environment says about `mpirun`, `srun` and the like.

#include <string_view>

namespace linden {

struct JobLauncher {
  /// Whether one has started this process as part of an MPI job.
  bool present = false;
  int ranks = 0;              ///< Zero if it does not say.
  std::string_view variable;  ///< The one that gave the ranks.

  static JobLauncher find();
  /// Throws if the launcher started several processes and MPI has not joined them. Each would otherwise do
  /// all the work, and write the same files.
  void require_joined(int mpi_ranks) const;
};

}  // namespace linden
