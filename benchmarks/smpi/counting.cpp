#include "counting.hpp"

#include <mpi.h>

#include <map>
#include <utility>

namespace linden::smpi {
namespace {

Traffic& mine() {
  static std::map<int, Traffic> by_rank;  // All ranks are in one process, and take turns.
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return by_rank[rank];
}

}  // namespace

Traffic take_traffic() { return std::exchange(mine(), {}); }

}  // namespace linden::smpi

extern "C" {

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  ++linden::smpi::mine().messages;
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Issend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request* request) {
  ++linden::smpi::mine().messages;
  return PMPI_Issend(data, count, type, to, tag, comm, request);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op how, MPI_Comm comm) {
  ++linden::smpi::mine().collectives;
  return PMPI_Allreduce(in, out, count, type, how, comm);
}

int MPI_Allgather(const void* in, int sent, MPI_Datatype in_type, void* out, int received,
                  MPI_Datatype out_type, MPI_Comm comm) {
  ++linden::smpi::mine().collectives;
  return PMPI_Allgather(in, sent, in_type, out, received, out_type, comm);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  ++linden::smpi::mine().collectives;
  return PMPI_Bcast(data, count, type, root, comm);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  ++linden::smpi::mine().collectives;
  return PMPI_Ibarrier(comm, request);
}

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* part) {
  ++linden::smpi::mine().collectives;
  return PMPI_Comm_split(comm, colour, key, part);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) {
  ++linden::smpi::mine().collectives;
  return PMPI_Comm_dup(comm, copy);
}

}  // extern "C"
