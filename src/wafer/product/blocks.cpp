#include "wafer/product/blocks.hpp"

namespace linden::wafer {

Blocks::Blocks(Wafer& wafer, const Census& census, PackedBlocks packed)
    : x(wafer.allocate("its part of x", census.columns)),
      y(wafer.allocate("its partial sums", census.rows)),
      wafer_(wafer),
      values_(wafer.load("its entries", census.entries, std::move(packed.values))),
      slots_(wafer.load("its column indices", census.entries, std::move(packed.slots))),
      row_ends_(wafer.load("its row ends", census.rows, std::move(packed.row_ends))) {
  // An entry is read as a double and an index, and written in six bytes; a row or column is listed.
  wafer.charge_worker(Step::partition,
                      18 * census.entries.total() + 6 * census.rows.total() + 4 * census.columns.total());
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
