// What a build without MPI has in place of mpi_transport.cpp.

#include "comm/communicator.hpp"
#include "comm/fortran_handle.hpp"
#include "comm/launcher.hpp"
#include "comm/mpi_devices.hpp"
#include "comm/transport.hpp"
#include "core/fail.hpp"

namespace linden {

bool mpi_is_running() { return false; }
void finalize_mpi_before_runtimes() {}

std::shared_ptr<const Transport> mpi_world() {
  // Each copy would otherwise do all the work, and write the same files.
  if (const int ranks = JobLauncher::find().ranks; ranks > 1) {
    fail<ResourceError>(
        "{} ranks were started, but this build has no MPI; configure with -DLINDEN_WITH_MPI=ON", ranks);
  }
  return nullptr;
}

Communicator from_fortran_handle(int /*handle*/) {
  fail<ResourceError>(
      "a communicator was given, but this build has no MPI; configure with -DLINDEN_WITH_MPI=ON");
}

int to_fortran_handle(const Communicator& /*comm*/) { fail<ResourceError>("this build has no MPI"); }

}  // namespace linden
