#pragma once

// The scaling study of Renschler et al., Table 1, for both pipelines.

#include <functional>

#include "wafer/product/product.hpp"

namespace linden::wafer {

/// Runs on `first_pes` PEs, twice as many, and so on up to `last_pes`.
struct Series {
  std::string_view name;
  int first_pes, last_pes;
  /// The matrix on the first grid. With weak scaling its entries then grow as the PEs, at the same density.
  Offset nonzeros;
  LocalIndex rows;
  bool weak = false;
};

std::span<const Series> paper_series();

/// One pipeline on one grid.
struct PipelineRun {
  std::int64_t pe_bytes = 0;
  bool fits = false;  ///< If not, the rest is unset.
  Cost first, repeat;
  double error = 0;
  /// Relative to the series' first grid that fits: of the PEs' arithmetic alone, and of `product_seconds`.
  double compute_efficiency = 0, product_efficiency = 0;
  /// What an iterative method pays for each product: for the host pipeline everything between start
  /// and delivery, and for the fabric pipeline what happens on the wafer.
  double product_seconds = 0;
};

struct SweepPoint {
  Grid grid;
  LocalIndex rows = 0;
  Offset nonzeros = 0;
  double gpu_bound_seconds = 0;
  PipelineRun host, fabric;
};

/// With PEs and nonzeros divided by `shrink`, at the same density. Grids that the machine lacks are
/// left out. `announce` is called before each grid.
std::vector<SweepPoint> run_series(const Series& series, const Machine& machine, int shrink,
                                   const std::function<void(Grid)>& announce);

/// Square, with rows of equal length. Each entry lies at random in its own stretch of the row.
Csr<double> random_matrix(LocalIndex rows, Offset nonzeros);

}  // namespace linden::wafer
