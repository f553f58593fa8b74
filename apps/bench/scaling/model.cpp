#include "bench/scaling/model.hpp"

#include <algorithm>
#include <cmath>

#include "bench/scaling/timeline.hpp"
#include "solve/krylov/kernels.hpp"
#include "sparse/grid_blocks.hpp"

namespace linden::bench {
namespace {

// The two methods follow solve/krylov, launch by launch.

void run_cg(Timeline& rank, int steps) {
  for (int k = 0; k < steps; ++k) {
    rank.pass(3);  // p = z + beta p
    rank.product();
    rank.sum(1);
    rank.pass(6);  // x and r
    rank.pass(3);  // z = M r
    rank.sum(2, 2);
    rank.read();
  }
}

/// With one round of Gram-Schmidt in each step.
void run_gmres(Timeline& rank, int steps) {
  const auto in_blocks = [&](int basis, int others) {
    constexpr int block = kernels::basis_block<double>;
    for (int first = 0; first < basis; first += block) rank.pass(std::min(block, basis - first) + others);
  };
  rank.pass(2);
  for (int k = 1; k <= steps; ++k) {
    rank.pass(3);  // u = M v
    rank.product();
    in_blocks(k, 1);  // h = V'w, and w'w
    if (k % kernels::basis_block<double> == 0) rank.pass(1);
    rank.sum(k + 1);
    rank.read();
    in_blocks(k, 2);  // w -= V h
    rank.sum(1);
    rank.read();
    rank.pass(2);  // v = w / ‖w‖
  }
  in_blocks(steps, 2);  // x += M V y
  rank.pass(3);
  rank.pass(3);
}

void run(Operation operation, Timeline& rank, int steps) {
  if (operation == Operation::cg) {
    run_cg(rank, steps);
  } else if (operation == Operation::gmres) {
    run_gmres(rank, steps);
  } else {
    for (int k = 0; k < steps; ++k) rank.product();
  }
  rank.wait();
}

int vectors_of(Operation operation) {
  return operation == Operation::spmv ? 2 : operation == Operation::cg ? 6 : steps_in_a_run + 5;
}

}  // namespace

Prediction predict(const Cluster& cluster, std::span<const Share> shares, Storage storage,
                   Operation operation, ExchangeOptions::Order order, int steps) {
  const RankProduct slowest = slowest_product(cluster, shares, storage, order);
  Timeline timeline(cluster, slowest, order);
  run(operation, timeline, steps);
  double most_bytes = 0;
  for (const Share& share : shares) {
    const RankProduct A{.share = {share.rows, share.owned_entries}, .storage = storage};
    most_bytes = std::max(most_bytes, Timeline(cluster, A, order).memory_bytes(vectors_of(operation)));
  }
  return timeline.mean(steps, most_bytes);
}

// As TransportAssembler::assemble. A rank repeats the cells that it shares, so only the Dirichlet values are
// exchanged.
Prediction predict_assembly(const Cluster& cluster, Stencil grid, int ranks) {
  constexpr double quadrilaterals_per_hexahedron = 8;  // By their operations.
  const int dimensions = grid.dimensions(), corners = 1 << dimensions;
  const GridBlocks blocks(dimensions, grid.side, ranks);
  double nodes = 1, cells = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    const int count = blocks.blocks()[axis];
    const GlobalIndex length = (grid.side + count - 1) / count;
    nodes *= static_cast<double>(length);
    cells *= static_cast<double>(length + std::min(count - 1, 2) - 1);
  }
  const double matrix_bytes = sizeof(double) * std::pow(3, dimensions) * nodes;
  const double rate = cluster.cells_per_second * (dimensions == 2 ? quadrilaterals_per_hexahedron : 1);
  const Stencil couplings{dimensions == 2 ? 9 : 27, grid.side};
  const RankProduct rows = slowest_product(cluster, stencil_shares(couplings, ranks), {sizeof(double)},
                                           ExchangeOptions::Order::plain);
  Timeline rank(cluster, rows, ExchangeOptions::Order::plain);
  const auto download = [&](double bytes) {
    rank.launch(bytes / cluster.host_bytes_per_second);
    rank.wait();
  };
  rank.pass(1);  // b = 0
  rank.launch(cluster.stream_time(matrix_bytes));
  if (ranks > 1) rank.launch(cluster.kernel_seconds);  // The ghost block.
  rank.agree();
  for (int colour = 0; colour < corners; ++colour)
    rank.launch(cluster.kernel_seconds + cells / corners / rate);
  download(0);  // The diagnostics.
  for (int k = 0; k < 3; ++k) rank.agree();
  if (ranks > 1) download(sizeof(double) * static_cast<double>(rows.share.ghost_entries));
  for (int k = 0; k < 2; ++k) rank.agree();
  RankProduct dirichlet_values = rows;
  dirichlet_values.share = {.sends = rows.share.sends, .receives = rows.share.receives};
  rank.product(dirichlet_values);
  rank.wait();
  return rank.mean(1, matrix_bytes + cells * corners * (sizeof(LocalIndex) + corners));
}

}  // namespace linden::bench
