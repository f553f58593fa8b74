// The derivative of J = cᵀu by the velocity s, where (K + s C) u = b is an advection-diffusion equation.
// One adjoint solve, Aᵀλ = c, gives it as -λᵀ C u; a finite difference checks that.

#include <linden/linden.hpp>

#include <cmath>
#include <iostream>
#include <vector>

using linden::GlobalIndex, linden::Matrix, linden::Vector;

int main(int argc, char** argv) try {
  const linden::Context ctx(argc, argv);
  const linden::Layout layout = linden::Layout::even(ctx, 200);
  std::vector<GlobalIndex> rows, columns;
  for (GlobalIndex i = layout.first(); i < layout.first() + layout.owned(); ++i) {
    for (const GlobalIndex j : {i - 1, i, i + 1}) {
      if (j < 0 || j == layout.global()) continue;
      rows.push_back(i);
      columns.push_back(j);
    }
  }
  // The pattern is sorted once, and then takes any number of sets of values.
  const auto pattern = linden::SparsityPattern::from_triplets(layout, layout, rows, columns);
  const auto matrix = [&](double diffusion, double velocity) {
    std::vector<double> values(rows.size(), -diffusion);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (columns[k] == rows[k]) values[k] = 2 * diffusion + velocity;
      if (columns[k] < rows[k]) values[k] -= velocity;  // Upwind.
    }
    return Matrix<double>(pattern, values);
  };

  const double s = 0.05, step = 1e-6;
  const Vector<double> b(layout, 1.0), c(layout, 1.0);
  Vector<double> u(layout, 0.0), lambda(layout, 0.0), Cu(layout);
  linden::LinearSolver<double> solver(linden::LinearSystem<double>(matrix(1, s)),
                                      linden::Json::object({{"tolerance", 1e-11}}));
  const linden::Result forward = solver.solve(b, u);
  const linden::Result adjoint = solver.solve(c, lambda, {.transpose = linden::Transpose::adjoint});
  matrix(0, 1).apply(u, Cu);
  const double derivative = -lambda.dot(Cu), before = c.dot(u);

  solver.update(matrix(1, s + step));
  const linden::Result shifted = solver.solve(b, u);
  const double difference = (c.dot(u) - before) / step;

  ctx.out() << adjoint << "\ndJ/ds = " << derivative << ", by a finite difference " << difference << '\n';
  const bool solved = forward.converged() && adjoint.converged() && shifted.converged();
  return solved && std::abs(difference / derivative - 1) < 1e-3 ? 0 : 1;
} catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
