#pragma once

// Whether a matrix fits a grid, and which grid suits it best.

#include <optional>

#include "wafer/network/network.hpp"
#include "wafer/product/placement.hpp"

namespace linden::wafer {

enum class Pipeline { fabric, host };

/// What is to run.
struct Workload {
  Pipeline pipeline = Pipeline::fabric;
  /// For a solver: what each PE holds besides x and y, and its work for each product.
  int vectors = 0, scalars = 0;
  int vector_passes = 0, all_reduces = 0;
};

/// A matrix cut up for a grid, which it may or may not fit.
struct Plan {
  Plan(const Pattern& A, const Machine& machine, const Workload& workload, Grid on);

  const BlockSizes& block_sizes() const { return placement ? placement->block_sizes() : buckets; }

  Grid grid;
  std::optional<Placement> placement;  ///< For the fabric pipeline.
  BlockSizes buckets;                  ///< For the host pipeline.
  std::int64_t bytes;                  ///< On the fullest PE, with its code.
  bool fits;
};

/// A plan that fits, if there is one: on `grid`, or else on the grid that is estimated to be fastest.
std::optional<Plan> find_plan(const Pattern& A, const Machine& machine, const Workload& workload,
                              std::optional<Grid> grid);
/// The same, but throws InputError with the bytes needed and the smallest grid that would do.
Plan make_plan(const Pattern& A, const Machine& machine, const Workload& workload, std::optional<Grid> grid);

/// Mode::messages if simulating so many products word by word takes at most a few seconds, else
/// Mode::counted.
Mode affordable_mode(const Pattern& A, Grid grid, int products);

/// The least time for a GPU to read A in single-precision CSR and x, and to write y.
double gpu_bound_seconds(const Pattern& A, const Machine& machine);

/// The size of A in double-precision CSR.
std::int64_t csr_bytes(const Pattern& A);

}  // namespace linden::wafer
