#pragma once

// Where MPI and a GPU's runtime meet.

#include <string_view>

namespace linden {

/// Whether MPI says, in the way that it documents, that it takes a back end's memory. MPI must be running.
bool mpi_is_gpu_aware(std::string_view backend);

/// If Linden started MPI, it is finalized at exit before any runtime that has been loaded by now is torn
/// down. A GPU-aware MPI still calls that runtime in MPI_Finalize.
void finalize_mpi_before_runtimes();

}  // namespace linden
