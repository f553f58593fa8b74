// reuse SYSTEM [COORDINATES] [--threads N]: what new values on the same pattern cost, beside a
// fresh set-up for those same values. Prints one JSON object.

#include <cmath>
#include <iostream>

#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "linden/linden.hpp"
#include "sparse/properties.hpp"

namespace {

using namespace linden;

/// Every coupling changes by up to a quarter, each row's sum stays, and all is then doubled. That
/// would spoil the rigid-body modes of an elastic body, whose diagonal instead gains some inertia.
Matrix<double> with_new_values(const Matrix<double>& A, bool elastic) {
  const Csr<double>& old = data_of(A).owned;
  HostVector<double> values(old.nonzeros());
  for_each_row(old.offsets(), [&](LocalIndex i) {
    double gained = 0;
    for (Offset k = old.begin(i); k < old.end(i); ++k) {
      const LocalIndex j = old.index(k);
      const double change = elastic || i == j ? 0 : (noise(mix(std::min(i, j)) + std::max(i, j)) - 0.5) / 2;
      values[k] = 2 * old.value(k) * (1 + change);
      gained += 2 * old.value(k) * change;
    }
    double& diagonal = values[old.lower_bound(i, i)];
    diagonal += elastic ? 1e-6 * diagonal * noise(i) : -gained;
  });
  return make_matrix(A.layout(), Csr<double>(old.pattern(), std::move(values)), data_of(A).ghost,
                     data_of(A).halo);
}

/// Each coupling is multiplied by a factor from 1 to `contrast`, which varies smoothly with the rows'
/// numbers. The rows' sums stay.
Matrix<double> with_uneven_values(const Matrix<double>& A, double contrast) {
  const Csr<double>& old = data_of(A).owned;
  HostVector<double> values(old.values().begin(), old.values().end());
  for_each_row(old.offsets(), [&](LocalIndex i) {
    double gained = 0;
    for (Offset k = old.begin(i); k < old.end(i); ++k) {
      const double place = (i + old.index(k)) / (2.0 * old.rows());
      if (old.index(k) != i) values[k] *= std::pow(contrast, (1 + std::sin(20 * place)) / 2);
      gained += values[k] - old.value(k);
    }
    values[old.lower_bound(i, i)] -= gained;
  });
  return make_matrix(A.layout(), Csr<double>(old.pattern(), std::move(values)), data_of(A).ghost,
                     data_of(A).halo);
}

Json solve(Solver<double>& solver, const Vector<double>& b) {
  Vector<double> x(b.layout(), 0.0);
  const Result result = solver.solve(b, x);
  if (!result.converged()) throw Error(result.message);
  return Json::object(
      {{"setup", result.setup_seconds}, {"solve", result.solve_seconds}, {"iterations", result.iterations}});
}

}  // namespace

int main(int argc, char** argv) try {
  const Context context(argc, argv);
  if (argc < 2 || context.ranks() > 1)
    throw InputError("usage, on one rank: reuse SYSTEM [COORDINATES] [--threads N]");
  const Matrix<double> A = read_matrix<double>(context, argv[1]);
  const Vector<double> b = read_vector<double>(A.layout(), argv[1]);
  SolverHints<double> hints;
  if (argc > 2 && argv[2][0] != '-') {
    hints.coordinates =
        std::make_shared<Vector<double>>(read_vector<double>(Layout::even(context, A.rows() / 3), argv[2]));
  }
  const Matrix<double> next = with_new_values(A, hints.coordinates != nullptr);
  Json report = Json::object();
  {
    const auto solver = make_solver(A, {}, hints);
    solve(*solver, b);
    solver->update(next);
    report.set("updated", solve(*solver, b));
  }
  report.set("fresh", solve(*make_solver(next, {}, hints), b));
  if (properties_of(A).positive_couplings == 0) {  // Any other matrix may lose its definiteness.
    const Json options = Json::object({{"solves", 10}});
    const Matrix<double> last = with_uneven_values(A, 64);
    report.set("uneven_fresh", solve(*make_solver(last, options, hints), b));
    const auto solver = make_solver(A, options, hints);
    solver->update(with_uneven_values(A, 8));
    solve(*solver, b);
    solver->update(last);
    report.set("uneven_updated", solve(*solver, b));
  }
  std::cout << report.dump() << '\n';
} catch (const std::exception& error) {
  std::cerr << "reuse: " << error.what() << '\n';
  return 1;
}
