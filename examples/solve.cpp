// Solves a system from a file, with b = 1. The same program runs on one core, on a GPU or under mpirun:
//
//   build/examples/solve stiffness.mtx --threads 4 --set tolerance=1e-10

#include <linden/linden.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  const linden::Context ctx(argc, argv);  // Takes --backend, --threads and --set.
  if (argc < 2) throw linden::InputError("usage: solve MATRIX [--set KEY=VALUE]...");
  const auto A = linden::read_matrix<double>(ctx, argv[1]);
  linden::Vector<double> b(A.layout(), 1.0), x(A.layout(), 0.0);
  const linden::Result result = linden::make_solver(A, ctx.options())->solve(b, x);
  ctx.out() << result << '\n';  // Printed once, whatever the number of ranks.
  return result.converged() ? 0 : 1;
} catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
