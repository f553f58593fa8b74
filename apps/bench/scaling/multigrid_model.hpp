#pragma once

// The time of a CG iteration with multigrid's default cycle, on a stencil.

#include <vector>

#include "bench/scaling/model.hpp"

namespace linden::bench {

/// What a level looks like, whatever the size of the grid.
struct LevelShape {
  double entries_per_row;
  double transfers_per_row;  ///< Of its prolongator.
  double coarsening;         ///< Its rows over the next level's.
  int smoothing_products;
};

/// The first levels of the hierarchy that multigrid really builds on a small grid. The last stands for all
/// below.
std::vector<LevelShape> sample_levels(int stencil_points);

/// `storage` is the finest matrix's, and the grid must give each rank a block.
Prediction predict_multigrid(const Cluster& cluster, Stencil grid, int ranks, Storage storage,
                             std::span<const LevelShape> shapes, ExchangeOptions::Order order);

}  // namespace linden::bench
