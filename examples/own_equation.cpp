// Assembles an equation of your own: Bratu's problem, -∇²u = λ exp(u) with u = 0 around the unit square,
// by Newton's method. It runs on threads, SIMD lanes and ranks; compile it with -O3 -march=native for speed.
//
//   build/examples/own_equation --threads 4

#include <linden/linden.hpp>

#include <cmath>
#include <iostream>

#include "comm/where.hpp"
#include "fem/assembly/custom.hpp"
#include "mesh/box.hpp"

namespace {

/// The physics at a point, linearized about the last u. Each number here is a pack of SIMD lanes.
struct Bratu {
  double lambda;

  void operator()(const auto& at, auto& terms) const {
    const auto heat = lambda * at.each([](double u) { return std::exp(u); }, at.u());
    for (int d = 0; d < terms.dimension; ++d) terms.diffusion[d][d] += 1;
    terms.reaction -= heat;
    terms.source += heat * (1 - at.u());
  }
};

}  // namespace

int main(int argc, char** argv) try {
  using namespace linden;
  const Context ctx(argc, argv);
  const Mesh mesh =
      make_box(Executor::cpu(), comm_of(ctx), {.element = ElementType::quad9, .cells = {32, 32}});
  TransportAssembler assembler(mesh, {.materials = {Material{}}, .fixed = {0, 1, 2, 3}});
  const std::vector<double> zeros(assembler.fixed_nodes().size());

  Vector<double> b(mesh.layout()), u(mesh.layout(), 0.0);
  const TransportState state{.u = &u, .fixed_values = zeros};
  for (int step = 0; step < 20; ++step) {
    const Matrix<double> A = assemble_equation<2>(assembler, Bratu{.lambda = 6}, state, b);
    const Result result = make_solver(A, ctx.options())->solve(b, u);
    if (!result.converged()) break;
    if (result.iterations > 0) continue;  // With none, u already solved its own linearization.
    ctx.out() << "mean of u: " << assembler.integrate(Formula::of(variable::u), state) << '\n';
    return 0;
  }
  ctx.out() << "Newton's method did not converge\n";
  return 1;
} catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
