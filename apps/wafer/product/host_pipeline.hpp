#pragma once

// The pipeline of Renschler et al.: the worker gives each PE its entries and its part of x, and
// sums the partial results. PEs never talk to each other.

#include "sparse/csr.hpp"
#include "wafer/product/blocks.hpp"

namespace linden::wafer {

/// Cuts the running histogram of the row lengths into buckets of equal numbers of entries, one for
/// each PE. A row that straddles a cut is split.
BlockSizes bucket(const Pattern& A, Grid grid);

class HostPipeline {
 public:
  /// Loads the matrix. `buckets` is from `bucket`.
  HostPipeline(Wafer& wafer, const Csr<double>& A, const BlockSizes& buckets);

  /// What the fullest PE needs for data.
  static std::int64_t bytes(const BlockSizes& buckets, Grid grid);

  /// The first product also reads the row indices back. Later ones find the matrix loaded.
  std::vector<double> multiply(std::span<const double> x);

 private:
  struct Packed;
  HostPipeline(Wafer& wafer, LocalIndex rows, const BlockSizes& buckets, Packed packed);

  Wafer& wafer_;
  LocalIndex rows_;
  Blocks blocks_;
  Field<LocalIndex> row_indices_;
  HostVector<LocalIndex> columns_;        ///< Of each element of the blocks' x.
  std::span<const LocalIndex> returned_;  ///< The row indices, once the worker has them.
};

}  // namespace linden::wafer
