#if LINDEN_WITH_MPI

#include "linden/io.hpp"
#include "linden/mpi.hpp"
#include "linden/solver.hpp"
#include "support/executors.hpp"

namespace linden::test {
namespace {

TEST(HostCommunicator, GroupsOfRanksSolveApart) {
  const Communicator all = world();
  EXPECT_TRUE(refuses([] { make_context(MPI_COMM_NULL); }, {all.size() > 1 ? "MPI_COMM_NULL" : "context"}));
  if (all.size() == 1) return;
  const int colour = all.rank() % 2;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, colour, all.rank(), &group);
  const Context context = make_context(group, {.backend = "cpu"});
  MPI_Comm_free(&group);
  EXPECT_EQ(context.ranks(), (all.size() + 1 - colour) / 2);
  const Matrix<double> A = stencil<double>(context, 5, 10 + 7 * colour);
  Vector<double> x(A.layout(), 0.0);
  EXPECT_TRUE(make_solver(A)->solve(Vector<double>(A.layout(), 1.0), x).converged());
}

}  // namespace
}  // namespace linden::test

#endif
