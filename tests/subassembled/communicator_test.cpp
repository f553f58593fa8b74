#if LINDEN_WITH_MPI

#include "comm/fortran_handle.hpp"
#include "comm/where.hpp"
#include "linden.h"
#include "linden/io.hpp"
#include "linden/mpi.hpp"
#include "linden/solver.hpp"
#include "support/executors.hpp"

namespace linden::test {
namespace {

TEST(OwnCommunicator, GroupsOfRanksSolveApart) {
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

TEST(OwnCommunicator, KeepsItsErrorHandlerWhileLindensErrorsAreFatal) {
  if (world().size() == 1) GTEST_SKIP() << "MPI is not running";
  const auto has_handler = [](MPI_Comm comm, MPI_Errhandler wanted) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(comm, &handler);
    const bool same = handler == wanted;
    MPI_Errhandler_free(&handler);
    return same;
  };
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
  const Context context = make_context(own, {.backend = "cpu"});
  EXPECT_TRUE(has_handler(own, MPI_ERRORS_RETURN));
  EXPECT_TRUE(has_handler(MPI_Comm_f2c(to_fortran_handle(comm_of(context))), MPI_ERRORS_ARE_FATAL));
  MPI_Comm_free(&own);
}

TEST(OwnCommunicator, EachRankSolvesItsOwnSystemFromC) {
  if (world().size() == 1) GTEST_SKIP() << "MPI is not running";
  linden_context* context = nullptr;
  EXPECT_EQ(linden_context_create_on(MPI_Comm_c2f(MPI_COMM_NULL), nullptr, &context), LINDEN_BAD_INPUT);
  ASSERT_EQ(linden_context_create_on(MPI_Comm_c2f(MPI_COMM_SELF), "backend=cpu", &context), LINDEN_OK);
  const int offsets[] = {0, 1}, column = 0;
  const double value = 2 + world().rank(), b = 12;
  double x = 0;
  linden_matrix* matrix = nullptr;
  linden_solver* solver = nullptr;
  EXPECT_EQ(linden_matrix_from_csr(context, 1, 1, offsets, &column, &value, 0, &matrix), LINDEN_OK);
  EXPECT_EQ(linden_solver_create(matrix, nullptr, &solver), LINDEN_OK);
  EXPECT_EQ(linden_solve(solver, 1, &b, &x, 0, nullptr), LINDEN_OK);
  EXPECT_NEAR(x, b / value, 1e-12);
  linden_solver_destroy(solver);
  linden_matrix_destroy(matrix);
  linden_context_destroy(context);
}

}  // namespace
}  // namespace linden::test

#endif
