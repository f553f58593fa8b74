#pragma once

// Where MPI and a GPU's runtime meet.

namespace linden {

/// If Linden started MPI, it is finalized at exit before any runtime that has been loaded by now is torn
/// down. A GPU-aware MPI still calls that runtime in MPI_Finalize.
void finalize_mpi_before_runtimes();

}  // namespace linden
