// What a build without MPI has in place of mpi_transport.cpp.

#include <cstdlib>
#include <string_view>

#include "comm/communicator.hpp"
#include "comm/fortran_handle.hpp"
#include "comm/transport.hpp"
#include "core/fail.hpp"

namespace linden {

std::shared_ptr<const Transport> mpi_world() {
  // Each copy would otherwise do all the work, and write the same files.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* size = std::getenv(name); size && std::string_view(size) != "1") {
      fail<ResourceError>(
          "{} ranks were started, but this build has no MPI; configure with -DLINDEN_WITH_MPI=ON", size);
    }
  }
  return nullptr;
}

Communicator from_fortran_handle(int /*handle*/) {
  fail<ResourceError>(
      "a communicator was given, but this build has no MPI; configure with -DLINDEN_WITH_MPI=ON");
}

}  // namespace linden
