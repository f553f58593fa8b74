#include "c/matrix.hpp"
#include "comm/where.hpp"

using namespace linden;

struct linden_solver {
  template <class T>
  using Pointer = std::unique_ptr<Solver<T>>;

  Context context;
  Layout layout;
  c::AnyScalar<Pointer> any;
};

linden_status linden_solver_create(const linden_matrix* matrix, const char* options, linden_solver** solver) {
  return c::create("matrix", matrix, "solver", solver, [&] {
    const Json given = c::parse_options(comm_of(matrix->context), options);
    return std::visit(
        [&]<class T>(const Matrix<T>& A) {
          return linden_solver{matrix->context, A.layout(),
                               make_solver<T>(A, given, {.coordinates = matrix->coordinates})};
        },
        matrix->A);
  });
}

linden_status linden_solver_update(linden_solver* solver, const linden_matrix* matrix) {
  return c::with("solver", solver, [&] {
    comm_of(solver->context).together([&] {
      if (!matrix) fail("matrix is NULL");
      if (matrix->A.index() != solver->any.index())
        fail("matrix has another type of number than the solver's");
      if (!(matrix->layout() == solver->layout))
        fail("matrix has other rows, or another context, than the one that the solver was made for");
    });
    std::visit([&]<class T>(std::unique_ptr<Solver<T>>& one) { one->update(std::get<Matrix<T>>(matrix->A)); },
               solver->any);
  });
}

linden_status linden_solve(linden_solver* solver, int64_t rows, const void* b, void* x, int flags,
                           linden_result* result) {
  if (result) *result = {};
  return c::with("solver", solver, [&] {
    const c::Arrays arrays(comm_of(solver->layout), executor_of(solver->layout), flags);
    return std::visit(
        [&]<class T>(std::unique_ptr<Solver<T>>& one) {
          arrays.require_scalar("b", c::scalar_flag<T>);
          const host::CallerVectors<T> vectors{.b = arrays.checked<const T>("b", b, rows),
                                               .x = arrays.checked<T>("x", x, rows),
                                               .on_device = arrays.on_device()};
          return c::report(host::solve_in_place(*one, solver->layout, vectors, {}), result);
        },
        solver->any);
  });
}

void linden_solver_destroy(linden_solver* solver) { delete solver; }
