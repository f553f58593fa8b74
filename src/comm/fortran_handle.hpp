#pragma once

#include "comm/communicator.hpp"

namespace linden {

/// A duplicate of the caller's MPI communicator, given as Fortran holds it. Collective.
Communicator from_fortran_handle(int handle);

}  // namespace linden
