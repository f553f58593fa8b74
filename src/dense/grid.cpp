#include "dense/grid.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace linden::dense {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

void normalise(std::vector<double>& weights) {
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
}

}  // namespace

std::vector<GridShape> grid_shapes(int ranks) {
  std::vector<GridShape> shapes;
  for (int rows = 1; rows * rows <= ranks; ++rows) {
    if (ranks % rows == 0) shapes.insert(shapes.begin(), {rows, ranks / rows, /*by_columns=*/rows > 1});
  }
  return shapes;
}

Weights Weights::even(const GridShape& shape) {
  return {std::vector(shape.rows, 1.0 / shape.rows), std::vector(shape.columns, 1.0 / shape.columns)};
}

Weights Weights::balanced(const GridShape& shape, std::span<const double> speeds) {
  constexpr double worthwhile_gain = 1.05;
  // A line of the grid goes at the pace of its slowest rank, given the weights across it.
  const auto fit = [&](Weights& weights, bool columns) {
    std::vector<double>& line = columns ? weights.columns : weights.rows;
    std::ranges::fill(line, unbounded);
    for (int rank = 0; rank < shape.ranks(); ++rank) {
      const int row = shape.row_of(rank), column = shape.column_of(rank);
      double& weight = line[columns ? column : row];
      weight = std::min(weight, speeds[rank] / (columns ? weights.rows[row] : weights.columns[column]));
    }
    normalise(line);
  };
  Weights best = even(shape);
  double to_beat = worthwhile_gain * best.combined_speed(shape, speeds);
  for (const bool columns_first : {true, false}) {
    Weights weights = even(shape);
    fit(weights, columns_first);
    fit(weights, !columns_first);
    if (const double speed = weights.combined_speed(shape, speeds); speed > to_beat) {
      best = std::move(weights);
      to_beat = speed;
    }
  }
  return best;
}

double Weights::combined_speed(const GridShape& shape, std::span<const double> speeds) const {
  double speed = unbounded;
  for (int rank = 0; rank < shape.ranks(); ++rank) speed = std::min(speed, speeds[rank] / share(shape, rank));
  return speed;
}

ProcessGrid::ProcessGrid(const Communicator& comm, const GridShape& grid_shape, Weights grid_weights)
    : shape(grid_shape),
      weights(std::move(grid_weights)),
      row(shape.row_of(comm.rank())),
      column(shape.column_of(comm.rank())),
      all(comm),
      along_row(comm.split(row)),
      down_column(comm.split(column)) {}

std::vector<int> assign_owners(Offset count, std::span<const double> weights) {
  std::vector<int> owners(count);
  std::vector<double> assigned(weights.size(), 0);
  // Sainte-Laguë's rule, from the end. Ties go to the later owner, so that turns run upwards.
  for (Offset item = count - 1; item >= 0; --item) {
    const auto claim = [&](int owner) { return weights[owner] / (assigned[owner] + 0.5); };
    int next = 0;
    for (int owner = 1; owner < std::ssize(weights); ++owner)
      next = claim(owner) >= claim(next) ? owner : next;
    owners[item] = next;
    ++assigned[next];
  }
  return owners;
}

BlockDistribution::BlockDistribution(GlobalIndex size, Offset block, std::span<const double> weights, int me)
    : size_(size),
      block_(block),
      me_(me),
      owners_(assign_owners((size + block - 1) / block, weights)),
      before_{0} {
  for (Offset k = 0; k < blocks(); ++k) {
    if (is_mine(k)) mine_.push_back(k);
    before_.push_back(std::ssize(mine_));
  }
}

Offset BlockDistribution::local(GlobalIndex index) const {
  const Offset block = index / block_;
  return before_[block] * block_ + (block < blocks() && is_mine(block) ? index % block_ : 0);
}

}  // namespace linden::dense
