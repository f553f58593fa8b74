#pragma once

#include "comm/communicator.hpp"

namespace linden {

/// A duplicate of the caller's MPI communicator, given as Fortran holds it. Collective.
Communicator from_fortran_handle(int handle);

/// Whether MPI has been started, and has not ended.
bool mpi_is_running();

/// These ranks' MPI communicator as Fortran holds it, for a library that duplicates it before use. MPI must
/// be running.
int to_fortran_handle(const Communicator& comm);

}  // namespace linden
