#include "wafer/product/blocks.hpp"

namespace linden::wafer {

Blocks::Blocks(Wafer& wafer, const BlockSizes& block_sizes, PackedBlocks packed)
    : x(wafer.allocate("its part of x", block_sizes.columns)),
      y(wafer.allocate("its partial sums", block_sizes.rows)),
      wafer_(wafer),
      values_(wafer.load("its entries", block_sizes.entries, std::move(packed.values))),
      slots_(wafer.load("its column indices", block_sizes.entries, std::move(packed.slots))),
      row_ends_(wafer.load("its row ends", block_sizes.rows, std::move(packed.row_ends))) {
  // An entry is read as a double and an index, and written in six bytes; a row or column is listed.
  wafer.charge_worker(Step::partition, 18 * block_sizes.entries.total() + 6 * block_sizes.rows.total() +
                                           4 * block_sizes.columns.total());
}

void Blocks::multiply() {
  wafer_.compute([&](Pe& pe) {
    const std::span<const float> values = pe[values_], in = pe[x];
    const std::span<const std::uint16_t> slots = pe[slots_], row_ends = pe[row_ends_];
    const std::span<float> out = pe[y];
    for (std::size_t row = 0, k = 0; row < out.size(); ++row) {
      float sum = 0;
      for (; k < row_ends[row]; ++k) sum += values[k] * in[slots[k]];
      out[row] = sum;
    }
    pe.count_nonzeros(values.size());
    pe.count_elements(out.size());
  });
}

}  // namespace linden::wafer
