#pragma once

// A PE's block of the matrix: compressed rows over just the rows and columns that it touches.

#include "wafer/machine/wafer.hpp"

namespace linden::wafer {

/// Clamps a count to an `int`. A larger count could never fit a PE.
inline int saturated(Offset count) {
  return static_cast<int>(std::min<Offset>(count, std::numeric_limits<int>::max()));
}

/// The size of each PE's block.
struct BlockSizes {
  Shares entries, rows, columns;

  /// Of the block with its x and y.
  std::int64_t bytes(int pe) const {
    return std::int64_t{6} * entries.count(pe) + std::int64_t{6} * rows.count(pe) +
           std::int64_t{4} * columns.count(pe);
  }
};

/// All blocks, end to end, as the worker prepares them. The arrays start unset.
struct PackedBlocks {
  explicit PackedBlocks(const BlockSizes& block_sizes)
      : values(block_sizes.entries.total()),
        slots(block_sizes.entries.total()),
        row_ends(block_sizes.rows.total()) {}

  HostVector<float> values;
  HostVector<std::uint16_t> slots;  ///< Each entry's column, among the block's own.
  HostVector<std::uint16_t> row_ends;
};

/// The blocks on the wafer.
class Blocks {
 public:
  /// Charges the worker for having packed them.
  Blocks(Wafer& wafer, const BlockSizes& block_sizes, PackedBlocks packed);

  /// Each PE computes its y from its x.
  void multiply();

  Field<float> x, y;

 private:
  Wafer& wafer_;
  Field<float> values_;
  Field<std::uint16_t> slots_, row_ends_;
};

}  // namespace linden::wafer
