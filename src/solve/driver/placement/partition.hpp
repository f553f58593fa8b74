#pragma once

// A rank for each of this rank's rows, such that the ranks' entries are in the ratio of `weights`.
// Each `block_size` consecutive rows stay together. Both are collective.

#include "sparse/matrix_data.hpp"

namespace linden {

/// This rank's rows of a square matrix, without the values.
struct RowGraph {
  const Pattern &owned, &ghost;
  const Halo& halo;

  /// A row costs about as much as one of its entries.
  Offset cost(LocalIndex row) const {
    return 1 + owned.offsets[row + 1] - owned.offsets[row] + ghost.offsets[row + 1] - ghost.offsets[row];
  }
};

/// Consecutive ranges, so rows keep their numbers. A block that two ranks hold may stay split.
HostVector<int> partition_by_nonzeros(const RowGraph& A, std::span<const int> weights, int block_size);

/// Few couplings between ranks. METIS is serial, so the first rank gathers the graph of the blocks.
HostVector<int> partition_by_metis(const RowGraph& A, std::span<const int> weights, int block_size);

}  // namespace linden
