#include <optional>

#include "c/arrays.hpp"
#include "c/callbacks.hpp"
#include "linden/linear_solver.hpp"

using namespace linden;

struct linden_solver : c::Handle {
  c::AnyScalar<LinearSolver> any;
  bool busy = false;
};

namespace {

linden_solver set_up(const linden_system& system, const char* options,
                     const std::shared_ptr<const c::Callbacks>& own) {
  const auto typed = [&]<class T>(const LinearSystem<T>& one) {
    const Json given = c::parse_options(one.layout(), options);
    std::shared_ptr<Preconditioner<T>> M;
    one.layout().together([&] {
      if (own) M = c::make_own_preconditioner<T>(own, Json::object());
    });
    return linden_solver{{one.layout(), system.threads}, LinearSolver<T>(one, given, M)};
  };
  return std::visit(typed, system.any);
}

/// A limit of linden_solve_options.
template <class Number>
std::optional<Number> limit(std::string_view name, Number given) {
  if (given == 0) return std::nullopt;
  if (given == Number{LINDEN_ZERO}) return Number{0};
  if (!(given > 0)) c::refuse("options->{} is {}; it must be positive, 0 or LINDEN_ZERO", name, given);
  return given;
}

SolveOptions read_solve_options(const linden_solve_options* given) {
  if (!given) return {};
  c::require_struct("options", given);
  if (given->transpose < LINDEN_NO_TRANSPOSE || given->transpose > LINDEN_ADJOINT)
    c::refuse("options->transpose is {}, which is no linden_transpose", given->transpose);
  SolveOptions options{.tolerance = limit("tolerance", given->tolerance),
                       .absolute_tolerance = limit("absolute_tolerance", given->absolute_tolerance),
                       .max_iterations = limit("max_iterations", given->max_iterations),
                       .transpose = static_cast<Transpose>(given->transpose)};
  if (given->monitor) {
    options.monitor = [given](int iteration, double residual) {
      return given->monitor(given->user, iteration, residual) == 0;
    };
  }
  return options;
}

linden_status precondition(linden_solver* solver, bool transpose, const linden_vectors* r,
                           const linden_vectors* z) {
  return c::use("solver", solver, [&]<class T>(const LinearSolver<T>& one) {
    c::apply_to_operands<T>(one.preconditioner(), solver->layout, solver->layout, transpose, {"r", "z"}, r,
                            z);
  });
}

}  // namespace

linden_status linden_solver_create(const linden_matrix* matrix, const char* options, linden_solver** solver) {
  return c::create("matrix", matrix, "solver", solver,
                   [&] { return set_up(c::system_of(*matrix), options, nullptr); });
}

linden_status linden_solver_create_for_system(const linden_system* system, const char* options,
                                              const linden_callbacks* preconditioner,
                                              linden_solver** solver) {
  return c::with_callbacks(preconditioner, [&](const auto& own) {
    return c::create("system", system, "solver", solver, [&] {
      system->layout.together([&] {
        if (preconditioner) c::require_valid("preconditioner", preconditioner);
      });
      return set_up(*system, options, own);
    });
  });
}

linden_status linden_solver_update(linden_solver* solver, const linden_matrix* matrix) {
  return c::use("solver", solver, [&]<class T>(LinearSolver<T>& one) {
    const Matrix<T>& A = c::object_of<Matrix, T>(solver->layout, "matrix", matrix);
    if (A.layout() != solver->layout)
      c::refuse("matrix has other rows, or another context, than the one that the solver was made for");
    one.update(A);
  });
}

linden_status linden_solver_update_system(linden_solver* solver, const linden_system* system) {
  return c::use("solver", solver, [&]<class T>(LinearSolver<T>& one) {
    const LinearSystem<T>& next = c::object_of<LinearSystem, T>(solver->layout, "system", system);
    if (next.layout() != solver->layout)
      c::refuse("system has other rows, or another context, than the one that the solver was made for");
    one.update(next);
  });
}

linden_status linden_solve(linden_solver* solver, int64_t rows, const void* b, void* x, int flags,
                           linden_result* result) {
  if (result) *result = {};
  return c::with("solver", solver, [&] {
    const c::FlaggedArrays arrays(solver->layout, flags);
    const linden_vectors own_x{sizeof own_x, x, rows, 1, 0, arrays.scalar(), arrays.memory()};
    linden_vectors own_b = own_x;
    own_b.data = const_cast<void*>(b);
    return linden_solve_vectors(solver, &own_b, &own_x, nullptr, result);
  });
}

linden_status linden_solve_vectors(linden_solver* solver, const linden_vectors* b, const linden_vectors* x,
                                   const linden_solve_options* options, linden_result* result) {
  if (result) *result = {};
  return c::use("solver", solver, [&]<class T>(LinearSolver<T>& one) {
    SolveOptions chosen;
    solver->layout.together([&] { chosen = read_solve_options(options); });
    Result outcome;
    c::with_operands<T>({"b", solver->layout, b}, {"x", solver->layout, x}, bindings::Entries::read,
                        [&](const Vector<T>& in, Vector<T>& out) { outcome = one.solve(in, out, chosen); });
    return c::report(outcome, result);
  });
}

linden_status linden_solver_precondition(linden_solver* solver, const linden_vectors* r,
                                         const linden_vectors* z) {
  return precondition(solver, false, r, z);
}

linden_status linden_solver_precondition_transpose(linden_solver* solver, const linden_vectors* r,
                                                   const linden_vectors* z) {
  return precondition(solver, true, r, z);
}

void linden_solver_destroy(linden_solver* solver) { delete solver; }
