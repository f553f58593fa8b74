// Stokes flow in a lid-driven cavity, on a staggered grid. The fields and the pressure mass matrix give a
// block preconditioner whose iteration count hardly grows with the grid.

#include <linden/linden.hpp>

#include <iostream>
#include <vector>

using linden::GlobalIndex, linden::Matrix, linden::Vector;

constexpr int n = 32;  // Cells along a side.
constexpr double h = 1.0 / n;

struct Triplets {
  void add(GlobalIndex row, GlobalIndex column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
  Matrix<double> on(const linden::Layout& layout) const {
    return Matrix<double>::from_triplets(layout, layout, rows, columns, values);
  }

  std::vector<GlobalIndex> rows, columns;
  std::vector<double> values;
};

// A cell has three unknowns: the velocities through its left and its lower face, and its pressure.
// This adds -Δu + ∇p for the velocity along `axis`, and its part of -∇·u.
void add_face(Triplets& A, GlobalIndex cell, int axis) {
  const GlobalIndex along = axis == 0 ? 1 : n, across = axis == 0 ? n : 1;
  const GlobalIndex i = cell / along % n, j = cell / across % n, row = 3 * cell + axis;
  if (i == 0) return A.add(row, row, 1);  // Nothing flows through a wall.
  A.add(row, row, j == 0 || j == n - 1 ? 5 : 4);
  if (i > 1) A.add(row, row - 3 * along, -1);
  if (i < n - 1) A.add(row, row + 3 * along, -1);
  if (j > 0) A.add(row, row - 3 * across, -1);
  if (j < n - 1) A.add(row, row + 3 * across, -1);
  for (const GlobalIndex side : {cell, cell - along}) {
    A.add(row, 3 * side + 2, side == cell ? h : -h);
    A.add(3 * side + 2, row, side == cell ? h : -h);
  }
}

int main(int argc, char** argv) try {
  const linden::Context ctx(argc, argv);
  const linden::Layout cells = linden::Layout::even(ctx, GlobalIndex{n} * n);
  const linden::Layout unknowns = cells.resized(3 * cells.owned());

  Triplets A, mass;
  linden::Field velocity{.name = "velocity", .block_size = 2}, pressure{.name = "pressure"};
  std::vector<double> lid, constant_pressure;
  for (GlobalIndex cell = cells.first(); cell < cells.first() + cells.owned(); ++cell) {
    add_face(A, cell, 0);
    add_face(A, cell, 1);
    mass.add(cell, cell, h * h);
    velocity.rows.insert(velocity.rows.end(), {3 * cell, 3 * cell + 1});
    pressure.rows.push_back(3 * cell + 2);
    lid.insert(lid.end(), {cell / n == n - 1 && cell % n > 0 ? 2.0 : 0.0, 0.0, 0.0});
    constant_pressure.insert(constant_pressure.end(), {0.0, 0.0, 1.0});
  }

  linden::LinearSystem<double> system(A.on(unknowns));
  system.set_fields({velocity, pressure});
  system.set_auxiliary("pressure_mass", mass.on(cells), "pressure");
  system.set_null_space(Vector<double>(unknowns, constant_pressure));

  Vector<double> x(unknowns, 0.0);
  const linden::Result result = linden::LinearSolver<double>(system, ctx.options()).solve({unknowns, lid}, x);
  ctx.out() << result << '\n';
  return result.converged() && result.iterations < 100 ? 0 : 1;
} catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
