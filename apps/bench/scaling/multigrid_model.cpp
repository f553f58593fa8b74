// Each level is taken for a regular grid. Its blocks are the finest level's, joined as agglomeration joins
// consecutive ranks, and the clocks are those of an inner rank that keeps its rows down to the last level.

#include "bench/scaling/multigrid_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/scaling/timeline.hpp"
#include "solve/amg/agglomeration.hpp"
#include "solve/amg/registry.hpp"
#include "solve/amg/setup.hpp"
#include "sparse/grid_blocks.hpp"

namespace linden::bench {
namespace {

constexpr int single = sizeof(float);

/// One level's rows on its ranks.
struct LevelGrid {
  int dimensions;
  double rows;
  std::array<int, 3> blocks;

  int ranks() const { return blocks[0] * blocks[1] * blocks[2]; }
  double own_rows() const { return rows / ranks(); }
  /// A block and those that touch it.
  int neighbourhood() const {
    return std::min(blocks[0], 3) * std::min(blocks[1], 3) * std::min(blocks[2], 3);
  }

  /// The nodes within `depth` of an inner block, outside it.
  double ghosts(double depth) const {
    const double side = std::pow(rows, 1.0 / dimensions);
    double widened = 1;
    for (int axis = 0; axis < dimensions; ++axis)
      widened *= std::min(side, side / blocks[axis] + depth * std::min(blocks[axis] - 1, 2));
    return std::max(widened - own_rows(), 0.0);
  }

  LevelGrid coarsened(double factor, int most_on_one_rank) const {
    LevelGrid coarse{dimensions, std::max(rows / factor, 1.0), blocks};
    int group = agglomeration_factor(std::llround(coarse.rows), ranks(), most_on_one_rank);
    for (int& count : coarse.blocks) {
      const int left = (count + group - 1) / group;
      group = (group + count - 1) / count;
      count = left;
    }
    return coarse;
  }
};

/// `count` messages between nodes, with so many values in all.
std::vector<Share::Message> messages(const Cluster& cluster, int count, double values) {
  if (count == 0) return {};
  return std::vector(count, Share::Message{cluster.gpus_per_node, std::llround(std::ceil(values / count))});
}

RankProduct product_of(double rows, double entries, double ghost_share, int ranks) {
  const double ghost_entries = entries * ghost_share;
  return {.share = {std::llround(rows), std::llround(entries - ghost_entries),
                    std::llround(std::min(rows, ghost_entries)), std::llround(ghost_entries)},
          .ranks = ranks,
          .storage = {single + sizeof(LocalIndex) + sizeof(Offset) * rows / entries, single}};
}

/// The share of a block's entries that reach outside it: a typical one reaches a third as far as the
/// furthest.
double outside_share(const LevelGrid& grid, double depth) {
  const double ghosts = grid.ghosts(depth / 3);
  return ghosts / (ghosts + grid.own_rows());
}

RankProduct level_matrix(const Cluster& cluster, const LevelGrid& grid, double entries_per_row) {
  entries_per_row = std::min(entries_per_row, grid.rows);
  const double depth = std::pow(entries_per_row, 1.0 / grid.dimensions) / 2;
  RankProduct A = product_of(grid.own_rows(), entries_per_row * grid.own_rows(), outside_share(grid, depth),
                             grid.ranks());
  A.share.sends = A.share.receives = messages(cluster, grid.neighbourhood() - 1, grid.ghosts(depth));
  return A;
}

struct ModelLevel {
  RankProduct A, R, P;
  int smoothing_products = 0;  ///< Zero on the last level, whose A is a dense inverse.
};

/// A rank that takes a group's coarse rows also takes the group's residuals, and sends it the corrections.
void add_transfers(const Cluster& cluster, const LevelGrid& fine, const LevelGrid& coarse, double per_row,
                   ModelLevel& level) {
  int touching = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const int joined = (fine.blocks[axis] + coarse.blocks[axis] - 1) / coarse.blocks[axis];
    touching *= std::min(joined + 2, fine.blocks[axis]);
  }
  const LevelGrid group{fine.dimensions, fine.rows, coarse.blocks};
  const double kept = fine.own_rows() / group.own_rows() * (1 - outside_share(fine, 1));
  const int leaders = coarse.neighbourhood() - 1;
  level.R = product_of(coarse.own_rows(), per_row * group.own_rows(), 1 - kept, fine.ranks());
  level.R.share.sends = messages(cluster, leaders, fine.ghosts(1));
  level.R.share.receives =
      messages(cluster, touching - 1, group.own_rows() - fine.own_rows() + group.ghosts(1));
  const LevelGrid in_place{fine.dimensions, coarse.rows, fine.blocks};
  const double members = 1.0 * fine.ranks() / coarse.ranks();
  level.P = product_of(fine.own_rows(), per_row * fine.own_rows(), outside_share(fine, 1), fine.ranks());
  level.P.share.sends =
      messages(cluster, touching - 1, members * in_place.ghosts(1) + coarse.own_rows() - in_place.own_rows());
  level.P.share.receives = messages(cluster, leaders, in_place.ghosts(1));
}

std::vector<ModelLevel> model_levels(const Cluster& cluster, Stencil stencil, RankProduct finest,
                                     std::span<const LevelShape> shapes) {
  const int coarse_rows = MultigridOptions().coarse_rows;
  LevelGrid grid{stencil.dimensions(), stencil.rows(),
                 GridBlocks(stencil.dimensions(), stencil.side, finest.ranks).blocks()};
  // A format that stores its values loses half of each in single precision.
  if (finest.storage.bytes_per_entry > sizeof(double)) finest.storage.bytes_per_entry -= single;
  finest.storage.bytes_per_value = single;
  std::vector<ModelLevel> levels;
  while (grid.rows > coarse_rows || grid.ranks() > 1) {
    const LevelShape& shape = shapes[std::min(levels.size(), shapes.size() - 1)];
    ModelLevel level{.A = levels.empty() ? finest : level_matrix(cluster, grid, shape.entries_per_row),
                     .smoothing_products = shape.smoothing_products};
    level.A.vectors = 4;  // x, b, the diagonal and the result.
    const LevelGrid coarse = grid.coarsened(shape.coarsening, coarse_rows);
    add_transfers(cluster, grid, coarse, shape.transfers_per_row, level);
    levels.push_back(std::move(level));
    grid = coarse;
  }
  levels.push_back({.A = level_matrix(cluster, grid, grid.rows)});
  return levels;
}

// As Hierarchy::cycle, with a smoother whose first step needs no product.
void run_cycle(const Cluster& cluster, Timeline& rank, std::span<const ModelLevel> levels) {
  const ModelLevel& level = levels.front();
  if (levels.size() == 1) return rank.product(level.A);
  const int sweeps = (level.smoothing_products + 1) / 2;
  rank.launch(cluster.stream_time(3.0 * single * static_cast<double>(level.A.share.rows)));
  for (int k = 0; k < sweeps; ++k) rank.product(level.A);  // The last gives the residual.
  rank.product(level.R);
  run_cycle(cluster, rank, levels.subspan(1));
  rank.product(level.P);
  for (int k = 0; k < sweeps; ++k) rank.product(level.A);
}

}  // namespace

std::vector<LevelShape> sample_levels(int stencil_points) {
  Stencil sample{stencil_points};
  sample.side = sample.dimensions() == 2 ? 150 : 36;
  const LinearSystem<double> system(make_block_stencil(Executor::cpu(), {}, sample).matrix);
  const MultigridOptions options{.coarse_rows = 1, .max_levels = 3};
  const MultigridSetup<double, float> setup(system, options, *make_coarsening(system, options));
  const std::vector<Level<float>>& levels = setup.hierarchy->levels();
  const auto rows = [&](std::size_t index) { return static_cast<double>(levels[index].b.layout().global()); };
  std::vector<LevelShape> shapes;
  for (std::size_t index = 0; index + 1 < levels.size(); ++index) {
    const Level<float>& level = levels[index];
    shapes.push_back({static_cast<double>(level.nonzeros) / rows(index),
                      static_cast<double>(level.transfer_nonzeros) / rows(index),
                      rows(index) / rows(index + 1), level.smoother->products()});
  }
  // The sample's last level is too small to show its shape, but it shows how the small levels are smoothed.
  shapes.push_back(shapes.back());
  shapes.back().smoothing_products = levels.back().smoother->products();
  return shapes;
}

Prediction predict_multigrid(const Cluster& cluster, Stencil grid, int ranks, Storage storage,
                             std::span<const LevelShape> shapes, ExchangeOptions::Order order) {
  const RankProduct A = slowest_product(cluster, stencil_shares(grid, ranks), storage, order);
  const std::vector<ModelLevel> levels = model_levels(cluster, grid, A, shapes);
  Timeline rank(cluster, A, order);
  for (int k = 0; k < multigrid_steps_in_a_run; ++k) {
    rank.pass(1.5);  // r in single precision
    run_cycle(cluster, rank, levels);
    rank.pass(2.5);  // z in double precision, and r'z
    rank.sum(2, 2);
    rank.read();
    rank.pass(3);  // p = z + beta p
    rank.product();
    rank.sum(1);
    rank.pass(6);  // x and r
  }
  rank.wait();
  double bytes = rank.memory_bytes(5);
  for (const ModelLevel& level : levels) {
    for (const RankProduct* part : {&level.A, &level.R, &level.P})
      bytes += Timeline(cluster, *part, order).memory_bytes(part == &level.A ? 4 : 0);
  }
  return rank.mean(multigrid_steps_in_a_run, bytes);
}

}  // namespace linden::bench
