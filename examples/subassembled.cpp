// A finite-element code with its own mesh, its own overlapping decomposition and its own MPI, which
// hands Linden its linear systems. It solves -Δu + u³ = f on the unit square by Newton's method.
//
//   mpirun -n 3 build/examples/subassembled [CELLS_EACH_WAY]

#include <linden/linden.hpp>
#include <linden/mpi.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numbers>
#include <numeric>

namespace {

constexpr double pi = std::numbers::pi;
double bump(double x, double y) { return std::sin(pi * x) * std::sin(pi * y); }
double exact(double x, double y) { return bump(x, y) + x; }
double source(double x, double y) { return 2 * pi * pi * bump(x, y) + std::pow(exact(x, y), 3); }

/// A rank's strip of bilinear cells, with its nodes numbered line by line. The line between two
/// strips is held by both, and owned by the upper.
struct Strip {
  int cells, rank, ranks;
  int first = cells * rank / ranks, height = cells * (rank + 1) / ranks - first;
  int width = cells + 1, nodes = width * (height + 1);
  double h = 1.0 / cells;

  int line(int node) const { return node / width; }
  double x(int node) const { return node % width * h; }
  double y(int node) const { return (first + line(node)) * h; }
  bool on_boundary(int node) const { return node % width % cells == 0 || (first + line(node)) % cells == 0; }

  linden::Neighbour neighbour(int other, int shared_line) const {
    linden::Neighbour result{other, std::vector<int>(width)};
    std::iota(result.shared.begin(), result.shared.end(), shared_line * width);
    return result;
  }
};

/// The Jacobian and the residual, from this rank's cells alone.
struct Equations {
  explicit Equations(const Strip& strip) : residual(strip.nodes) {
    for (int node = 0; node < strip.nodes; ++node) {
      const int i = node % strip.width, j = strip.line(node);
      for (int y = std::max(j - 1, 0); y <= std::min(j + 1, strip.height); ++y) {
        for (int x = std::max(i - 1, 0); x <= std::min(i + 1, strip.cells); ++x)
          columns.push_back(y * strip.width + x);
      }
      offsets.push_back(std::ssize(columns));
    }
  }

  double& entry(int row, int column) {
    return values[std::find(columns.begin() + offsets[row], columns.end(), column) - columns.begin()];
  }

  void assemble(const Strip& strip, const std::vector<double>& u) {
    constexpr std::array stiffness{4.0 / 6, -1.0 / 6, -2.0 / 6, -1.0 / 6};  // By steps round the cell.
    const double lumped_mass = strip.h * strip.h / 4;
    values.assign(columns.size(), 0);
    residual.assign(strip.nodes, 0);
    for (int cell = 0; cell < strip.cells * strip.height; ++cell) {
      const int origin = cell + cell / strip.cells;
      const std::array corners{origin, origin + 1, origin + strip.width + 1, origin + strip.width};
      for (int a = 0; a < 4; ++a) {
        const int row = corners[a];
        residual[row] += lumped_mass * (source(strip.x(row), strip.y(row)) - std::pow(u[row], 3));
        entry(row, row) += lumped_mass * 3 * u[row] * u[row];
        for (int b = 0; b < 4; ++b) {
          entry(row, corners[b]) += stiffness[(a - b + 4) % 4];
          residual[row] -= stiffness[(a - b + 4) % 4] * u[corners[b]];
        }
      }
    }
  }

  std::vector<linden::Offset> offsets{0};
  std::vector<int> columns;
  std::vector<double> values, residual;
};

double largest_on_any_rank(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

int run(int cells) {
  const linden::Context context = linden::make_context(MPI_COMM_WORLD);
  const int rank = context.rank(), ranks = context.ranks();
  if (cells < ranks || cells > 10000)
    throw linden::InputError("the cells each way must be from the number of ranks to 10000");
  const Strip strip{cells, rank, ranks};

  // Once: who shares and owns each node, which nodes are fixed, and the pattern.
  std::vector<int> owners(strip.nodes, rank);
  std::vector<linden::Neighbour> neighbours;
  if (rank > 0) neighbours.push_back(strip.neighbour(rank - 1, 0));
  if (rank + 1 < ranks) {
    neighbours.push_back(strip.neighbour(rank + 1, strip.height));
    std::fill(owners.end() - strip.width, owners.end(), rank + 1);
  }
  linden::SubassembledOptions<double> options;
  std::vector<double> u(strip.nodes), step(strip.nodes);
  for (int node = 0; node < strip.nodes; ++node) {
    if (!strip.on_boundary(node)) continue;
    options.dirichlet.push_back(node);
    u[node] = exact(strip.x(node), strip.y(node));
  }
  linden::SubassembledSystem<double> system(linden::Decomposition(context, owners, neighbours), options);
  Equations equations(strip);
  system.set_pattern(equations.offsets, equations.columns);

  // For each Newton step: new values and a residual go in, and a correction comes out.
  double change = 1;
  for (int k = 1; k <= 20 && change > 1e-8; ++k) {
    equations.assemble(strip, u);
    system.set_values(equations.values);
    const linden::Result result = system.correct(equations.residual, step);
    context.out() << "Newton step " << k << ": " << result << '\n';
    if (!result.converged()) return 1;
    change = 0;
    for (int node = 0; node < strip.nodes; ++node)
      u[node] += step[node], change = std::max(change, std::abs(step[node]));
    change = largest_on_any_rank(change);
  }

  double error = 0;
  for (int node = 0; node < strip.nodes; ++node)
    error = std::max(error, std::abs(u[node] - exact(strip.x(node), strip.y(node))));
  context.out() << "largest error " << largest_on_any_rank(error) << '\n';
  return change <= 1e-8 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0, rank = 0, status = 2;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    status = run(argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 128);
  } catch (const linden::Error& error) {  // Every rank gets the same one.
    if (rank == 0) std::cerr << error.what() << '\n';
  }
  MPI_Finalize();
  return status;
}
