// Uses each public declaration of the C++ interface, so that one the library hides fails to link.

#include <linden/linden.hpp>

#include <iostream>

namespace {

using namespace linden;

template <class T>
bool solves(const Context& context) {
  write_matrix("a.mtx", stencil<T>(context, 5, 6));
  const Matrix<T> A = read_matrix<T>(context, "a.mtx");
  Vector<T> b(A.layout()), x(A.column_layout(), T(0));
  A.apply(Vector<T>(A.layout(), std::vector<T>(A.layout().owned(), T(1))), b);
  write_vector("b.mtx", b.clone().column(0));
  const auto solver = make_solver(A, Json::parse("{}").set("method", "cg").assign("preconditioner=jacobi"));
  solver->update(A);
  return solver->solve(read_vector<T>(A.layout(), "b.mtx"), x).converged() && A.nonzeros() > A.rows() &&
         std::abs(x.to_host()[0] - T(1)) < 1e-3;
}

template <class T>
bool serves_a_host(const Context& context) {
  const std::vector<int> owners{0};
  const std::vector<Offset> offsets{0, 1};
  const std::vector<GlobalIndex> labels{0};
  std::vector<T> values{T(2)}, x{T(0)};
  const Decomposition alone(context, owners, {}), labelled = Decomposition::labelled(context, owners, labels);
  HostSystem<T> system(alone);
  system.set_pattern(offsets, std::vector<LocalIndex>{0});
  system.set_values(values);
  return system.solve(values, x).converged() && system.correct(values, x).converged() &&
         system.matrix().rows() == Matrix<T>(Layout(context, 1), offsets, labels, values).rows() &&
         labelled.layout().owner(labelled.global_indices()[0]) == context.rank() &&
         !alone.layout().on_device();
}

template <class T>
bool factors(const Layout& layout) {
  const DenseLu<T> lu(layout, std::vector<T>{T(0), T(1), T(2), T(0)});
  Vector<T> x(layout, T(0));
  return !lu.zero_pivot() && lu.solve(Vector<T>(layout, T(1)), x).converged();
}

template <class T>
bool works_in(const Context& context) {
  return solves<T>(context) && serves_a_host<T>(context) && factors<T>(Layout(context, 2));
}

bool solves_a_batch(const Context& context) {
  const std::vector matrices(2, stencil<double>(context, 5, 6));
  const Vector<double> b(matrices[0].layout(), 1.0, 2);
  Vector<double> x(b.layout(), 0.0, 2);
  BatchSolver solver(matrices[0]);
  return solver.solve(b, x)[1].converged() && solver.solve(matrices, b, x)[1].converged();
}

bool refuses_a_missing_case(const Context& context) {
  try {
    return simulate(context, read_case(context, "absent.json")).converged();
  } catch (const InputError&) {
    return true;
  }
}

}  // namespace

int main() try {
  const Context context(ContextOptions{.threads = 1});
  const Layout layout = Layout::even(context, 4);
  const bool works = works_in<double>(context) && works_in<float>(context) &&
                     works_in<std::complex<double>>(context) && solves_a_batch(context) &&
                     refuses_a_missing_case(context) && layout == Layout(context, 4) &&
                     layout.starts().size() == 2 && context.ranks() == context.threads();
  context.out() << (works ? to_string(Status::converged) : "wrong") << context.options().dump() << '\n';
  return works ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
