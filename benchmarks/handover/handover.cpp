// What it costs an application to hand Linden new values and vectors, as a share of the solve: CG with
// Jacobi on a cube of trilinear cells, with a new coefficient field and load for each sample.
//
//   [mpirun -n R] handover [NODES_EACH_WAY [SAMPLES]] [--threads N] [--backend NAME]

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <iostream>

#include "comm/communicator.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/timer.hpp"
#include "exec/executor.hpp"
#include "linden/subassembled.hpp"

namespace linden {
namespace {

/// The application: a slab of the cube for each rank, whose top layer of nodes the next rank owns.
class Slab {
 public:
  Slab(const Context& context, int side)
      : side_(side),
        first_((side - 1) * context.rank() / context.ranks()),
        layers_((side - 1) * (context.rank() + 1) / context.ranks() - first_ + 1) {
    for (int node = 0; node < side * side * layers_; ++node) {
      const auto [x, y, z] = place(node);
      owners.push_back(context.rank() + (z + 1 == layers_ && context.rank() + 1 < context.ranks()));
      labels.push_back(GlobalIndex{first_} * side * side + node);
      if (x % (side - 1) == 0 || y % (side - 1) == 0 || (first_ + z) % (side - 1) == 0)
        boundary.push_back(node);
      for (int k = 0; k < 27; ++k) {
        const int i = x + k % 3 - 1, j = y + k / 3 % 3 - 1, l = z + k / 9 - 1;
        if (std::min({i, j, l}) >= 0 && std::max(i, j) < side && l < layers_)
          columns.push_back((l * side + j) * side + i);
      }
      offsets.push_back(std::ssize(columns));
    }
  }

  /// -∇·(k ∇u) + u = white noise, where k varies from cell to cell by a factor of up to `contrast`.
  void assemble(double contrast, int sample) {
    constexpr std::array stiffness{1.0 / 3, 0.0, -1.0 / 12, -1.0 / 12},
        mass{8.0 / 216, 4.0 / 216, 2.0 / 216, 1.0 / 216};
    constexpr std::array edges{0, 1, 1, 2, 1, 2, 2, 3};  // Between two corners, by the bits that differ.
    const double h = 1.0 / (side_ - 1);
    values.assign(columns.size(), 0);
    b.assign(owners.size(), 0);
    for (int origin = 0; origin < std::ssize(owners); ++origin) {
      const auto [x, y, z] = place(origin);
      if (x + 1 == side_ || y + 1 == side_ || z + 1 == layers_) continue;
      const std::uint64_t seed = mix(sample) + 2 * labels[origin];
      const double k = (1 + 0.1 * sample) * std::pow(contrast, noise(seed) - 0.5),
                   load = noise(seed + 1) - 0.5;
      const auto corner = [&](unsigned a) {
        return static_cast<int>(origin + (a & 1) + side_ * ((a >> 1 & 1) + side_ * (a >> 2)));
      };
      for (unsigned a = 0; a < 8; ++a) {
        b[corner(a)] += load * std::pow(h, 1.5);
        Offset at = offsets[corner(a)];
        for (unsigned c = 0; c < 8; ++c) {
          while (columns[at] != corner(c)) ++at;
          values[at] += k * h * stiffness[edges[a ^ c]] + h * h * h * mass[edges[a ^ c]];
        }
      }
    }
  }

  std::vector<int> owners;
  std::vector<GlobalIndex> labels;
  std::vector<LocalIndex> boundary, columns;
  std::vector<Offset> offsets{0};
  std::vector<double> values, b;

 private:
  std::array<int, 3> place(int node) const {
    return {node % side_, node / side_ % side_, node / (side_ * side_)};
  }

  int side_, first_, layers_;
};

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// One row of the table. All that is not the solver's own `solve_seconds` counts as handover.
void measure(const Context& context, Slab& slab, double contrast, double tolerance, int samples) {
  const Communicator& comm = comm_of(context);
  const Timer preparing;
  SubassembledSystem<double> system(
      Decomposition::labelled(context, slab.owners, slab.labels),
      {.solver = Json::object({{"method", "cg"}, {"preconditioner", "jacobi"}, {"tolerance", tolerance}}),
       .dirichlet = slab.boundary});
  system.set_pattern(slab.offsets, slab.columns);
  double once = comm.max(preparing.seconds());

  constexpr int first_samples = 2;  // These build the storage, and touch both buffers of values.
  std::vector<double> x, iterations, solves, values, vectors;
  for (int sample = 0; sample < first_samples + samples; ++sample) {
    slab.assemble(contrast, sample);
    x.assign(slab.b.size(), 0);
    comm.barrier();
    const Timer timer;
    system.set_values(slab.values);
    const double handing = timer.seconds();
    const Result result = system.solve(slab.b, x);
    const double all = timer.seconds();
    if (!result.converged()) fail<Error>("sample {} was not solved: {}", sample, result.message);
    if (sample < first_samples) {
      once += comm.max(handing);
      continue;
    }
    iterations.push_back(result.iterations);
    solves.push_back(comm.max(result.solve_seconds));
    values.push_back(comm.max(handing));
    vectors.push_back(comm.max(all - handing - result.solve_seconds));
  }
  context.out() << fmt::format("| {} | {:.0e} | {} | {:.0f} | {:.1f} | {:.1f} | {:.1f}% | {:.0f} |\n",
                               contrast, tolerance, median(iterations), 1e3 * median(solves),
                               1e3 * median(values), 1e3 * median(vectors),
                               100 * (median(values) + median(vectors)) / median(solves), 1e3 * once)
                << std::flush;
}

void run(int argc, const char* const* argv) {
  const Context context(argc, argv);
  std::array numbers{65, 7};
  for (int k = 1; k < std::min(argc, 3) && argv[k][0] != '-'; ++k)
    numbers[k - 1] = static_cast<int>(std::strtol(argv[k], nullptr, 10));
  const auto [side, samples] = numbers;
  if (side <= std::max(context.ranks(), 2) || side > 400 || samples < 1)
    fail("usage: handover [NODES_EACH_WAY [SAMPLES]], with 3 to 400 nodes, more than there are ranks");
  Slab slab(context, side);
  context.out() << fmt::format(
                       "{}³ nodes on {}, {} rank(s) of {} thread(s); medians of {} samples; times in ms.\n\n",
                       side, executor_for(context, GlobalIndex{side} * side * side).info().detail,
                       context.ranks(), context.threads(), samples)
                << "| Contrast | Tolerance | Iterations | Solve | Values | Vectors | Handover / solve | Once "
                   "|\n|---|---|---|---|---|---|---|---|\n";
  for (const double contrast : {100.0, 1.0}) {
    for (const double tolerance : {1e-12, 1e-8}) measure(context, slab, contrast, tolerance, samples);
  }
}

}  // namespace
}  // namespace linden

int main(int argc, char** argv) try { linden::run(argc, argv); } catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
