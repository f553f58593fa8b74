// Solves 64 systems that share a pattern, side by side: a rod with 64 different reactions.
//
//   build/examples/batch --threads 4

#include <linden/linden.hpp>

#include <algorithm>
#include <iostream>

namespace {

/// The rows of -u'' + r u, in differences.
linden::Matrix<double> rod(const linden::Layout& layout, double reaction) {
  std::vector<linden::Offset> offsets{0};
  std::vector<linden::GlobalIndex> columns;
  std::vector<double> values;
  for (linden::GlobalIndex row = layout.first(); layout.owns(row); ++row) {
    for (const linden::GlobalIndex column : {row - 1, row, row + 1}) {
      if (column < 0 || column == layout.global()) continue;
      columns.push_back(column);
      values.push_back(column == row ? 2 + reaction : -1);
    }
    offsets.push_back(std::ssize(columns));
  }
  return {layout, offsets, columns, values};
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr int count = 64;
  const linden::Context ctx(argc, argv);
  const auto layout = linden::Layout::even(ctx, 1000);
  std::vector<linden::Matrix<double>> matrices;
  matrices.reserve(count);
  for (int j = 0; j < count; ++j) matrices.push_back(rod(layout, 0.01 * j));
  linden::Vector<double> b(layout, 1.0, count), x(layout, 0.0, count);

  linden::BatchSolver solver(matrices[count / 2], ctx.options());  // Set up from a typical one.
  const std::vector<linden::BatchResult> results = solver.solve(matrices, b, x);

  const auto converged = std::ranges::count_if(results, &linden::BatchResult::converged);
  ctx.out() << converged << " of " << count << " converged\n";
  return converged == count ? 0 : 1;
} catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
