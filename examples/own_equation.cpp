// Assembles an equation of your own: Bratu's problem, -∇²u = λ exp(u) with u = 0 around the unit square,
// by Newton's method. It runs on threads and ranks.
//
//   build/examples/own_equation --threads 4

#include <linden/linden.hpp>

#include <cmath>
#include <iostream>

namespace {

const char* const square = R"({
  "mesh": {"box": {"cells": [32, 32], "element": "quad9"}},
  "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 0}, "ymin": {"value": 0}, "ymax": {"value": 0}}
})";

/// The physics at a point, linearized about the last u.
void bratu(const linden::EquationPoint& at, linden::EquationTerms& terms) {
  constexpr double lambda = 6;
  const double heat = lambda * std::exp(at.u);
  for (int d = 0; d < 2; ++d) terms.diffusion[d][d] = 1;
  terms.reaction = -heat;
  terms.source = heat * (1 - at.u);
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace linden;
  const Context ctx(argc, argv);
  EquationAssembler assembler(ctx, Json::parse(square));

  Vector<double> b(assembler.layout()), u(assembler.layout(), 0.0);
  for (int step = 0; step < 20; ++step) {
    const Matrix<double> A = assembler.assemble(bratu, {.u = &u}, b);
    const Result result = make_solver(A, ctx.options())->solve(b, u);
    if (!result.converged()) break;
    if (result.iterations > 0) continue;  // With none, u already solved its own linearization.
    const double mean = assembler.integrate("u", u);
    ctx.out() << "converged; mean of u: " << mean << '\n';
    return 0;
  }
  ctx.out() << "Newton's method failed\n";
  return 1;
} catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
