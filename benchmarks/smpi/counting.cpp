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

int MPI_Isend(const void* buf, int count, MPI_Datatype type, int dst, int tag, MPI_Comm comm,
              MPI_Request* request) {
  ++linden::smpi::mine().messages;
  return PMPI_Isend(buf, count, type, dst, tag, comm, request);
}

int MPI_Issend(const void* buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Request* request) {
  ++linden::smpi::mine().messages;
  return PMPI_Issend(buf, count, type, dest, tag, comm, request);
}

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  ++linden::smpi::mine().collectives;
  return PMPI_Allreduce(sendbuf, recvbuf, count, type, op, comm);
}

int MPI_Allgather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm) {
  ++linden::smpi::mine().collectives;
  return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Bcast(void* buf, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  ++linden::smpi::mine().collectives;
  return PMPI_Bcast(buf, count, type, root, comm);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  ++linden::smpi::mine().collectives;
  return PMPI_Ibarrier(comm, request);
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* comm_out) {
  ++linden::smpi::mine().collectives;
  return PMPI_Comm_split(comm, color, key, comm_out);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  ++linden::smpi::mine().collectives;
  return PMPI_Comm_dup(comm, newcomm);
}

}  // extern "C"
