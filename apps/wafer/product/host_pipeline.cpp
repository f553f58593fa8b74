#include "wafer/product/host_pipeline.hpp"

namespace linden::wafer {
namespace {

/// Where a column was last used.
struct LastUse {
  int pe = -1, slot = 0;
};

/// Walks the entries of each PE, on all threads. Calls `entry(pe, k, slot, is_new)`, where `slot`
/// numbers the PE's columns as they appear, and `row_done(pe, row, end)` after each piece of a row.
template <class Entry, class RowDone>
void walk_buckets(const Pattern& A, int pes, const Entry& entry, const RowDone& row_done) {
  const Offset nonzeros = A.offsets.back();
  const auto cut = [&](int pe) { return nonzeros / pes * pe + std::min<Offset>(pe, nonzeros % pes); };
  const int parts = parts_for(nonzeros);
  for_each_part(parts, [&](int part) {
    const auto first = static_cast<int>(Offset{pes} * part / parts);
    const auto last = static_cast<int>(Offset{pes} * (part + 1) / parts);
    std::vector<LastUse> seen(A.columns);
    auto row =
        static_cast<LocalIndex>(std::ranges::upper_bound(A.offsets, cut(first)) - A.offsets.begin() - 1);
    for (int pe = first; pe < last; ++pe) {
      int slots = 0;
      for (Offset k = cut(pe), end = cut(pe + 1); k < end;) {
        while (A.offsets[row + 1] <= k) ++row;
        for (const Offset stop = std::min(end, A.offsets[row + 1]); k < stop; ++k) {
          LastUse& sighting = seen[A.indices[k]];
          const bool is_new = sighting.pe != pe;
          if (is_new) sighting = {pe, slots++};
          entry(pe, k, sighting.slot, is_new);
        }
        row_done(pe, row, k - cut(pe));
      }
    }
  });
}

}  // namespace

BlockSizes bucket(const Pattern& A, Grid grid) {
  std::vector<int> entries(grid.pes()), rows(grid.pes()), columns(grid.pes());
  walk_buckets(
      A, grid.pes(), [&](int pe, Offset /*k*/, int /*slot*/, bool is_new) { columns[pe] += is_new; },
      [&](int pe, LocalIndex /*row*/, Offset end) {
        ++rows[pe];
        entries[pe] = saturated(end);
      });
  return {Shares(entries), Shares(rows), Shares(columns)};
}

struct HostPipeline::Packed {
  Packed(const Csr<double>& A, const BlockSizes& buckets, int pes)
      : blocks(buckets), rows(buckets.rows.total()), columns(buckets.columns.total()) {
    std::vector<int> rows_done(pes);
    walk_buckets(
        *A.pattern(), pes,
        [&](int pe, Offset k, int slot, bool /*is_new*/) {
          blocks.values[k] = static_cast<float>(A.value(k));
          blocks.slots[k] = static_cast<std::uint16_t>(slot);
          columns[buckets.columns.start(pe) + slot] = A.index(k);
        },
        [&](int pe, LocalIndex row, Offset end) {
          const Offset at = buckets.rows.start(pe) + rows_done[pe]++;
          blocks.row_ends[at] = static_cast<std::uint16_t>(end);
          rows[at] = row;
        });
  }

  PackedBlocks blocks;
  HostVector<LocalIndex> rows, columns;
};

HostPipeline::HostPipeline(Wafer& wafer, const Csr<double>& A, const BlockSizes& buckets)
    : HostPipeline(wafer, A.rows(), buckets, Packed(A, buckets, wafer.grid().pes())) {}

HostPipeline::HostPipeline(Wafer& wafer, LocalIndex rows, const BlockSizes& buckets, Packed packed)
    : wafer_(wafer),
      rows_(rows),
      blocks_(wafer, buckets, std::move(packed.blocks)),
      row_indices_(wafer.load("its row indices", buckets.rows, std::move(packed.rows))),
      columns_(std::move(packed.columns)) {}

std::int64_t HostPipeline::bytes(const BlockSizes& buckets, Grid grid) {
  std::int64_t most = 0;
  for (int pe = 0; pe < grid.pes(); ++pe)
    most = std::max(most, buckets.bytes(pe) + std::int64_t{4} * buckets.rows.count(pe));
  return most;
}

std::vector<double> HostPipeline::multiply(std::span<const double> x) {
  // x is read once; each copy of an element costs its index and itself.
  wafer_.charge_worker(Step::partition, 8 * std::ssize(x) + 8 * std::ssize(columns_));
  wafer_.send(blocks_.x, [&](Offset k) { return x[columns_[k]]; });
  blocks_.multiply();
  const std::span<const float> sums = wafer_.collect(blocks_.y);
  if (returned_.empty()) returned_ = wafer_.collect(row_indices_);
  std::vector<double> y(rows_);
  for (std::size_t k = 0; k < sums.size(); ++k) y[returned_[k]] += sums[k];
  wafer_.charge_worker(Step::aggregate, 8 * std::ssize(sums) + 8 * std::ssize(y));
  return y;
}

}  // namespace linden::wafer
