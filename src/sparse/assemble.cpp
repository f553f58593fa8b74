#include "sparse/assemble.hpp"

#include <atomic>

#include "core/parallel.hpp"
#include "sparse/sort_row.hpp"

namespace linden {

template <class T>
void sort_and_merge(GlobalRows<T>& rows) {
  std::atomic<bool> repeats = false;
  for_each_row(rows.offsets, [&](LocalIndex row) {
    const Offset begin = rows.offsets[row], length = rows.offsets[row + 1] - begin;
    GlobalIndex* columns = rows.columns.data() + begin;
    sort_row(columns, rows.values.data() + begin, length);
    if (std::adjacent_find(columns, columns + length) != columns + length)
      repeats.store(true, std::memory_order_relaxed);
  });
  if (!repeats) return;
  Offset kept = 0, k = 0;
  for (std::size_t row = 1; row < rows.offsets.size(); ++row) {
    for (const Offset first = kept; k < rows.offsets[row]; ++k) {
      if (kept > first && rows.columns[kept - 1] == rows.columns[k]) {
        rows.values[kept - 1] += rows.values[k];
      } else {
        rows.columns[kept] = rows.columns[k];
        rows.values[kept++] = rows.values[k];
      }
    }
    rows.offsets[row] = kept;
  }
  rows.columns.resize(kept);
  rows.values.resize(kept);
}

#define INSTANTIATE(T) template void sort_and_merge(GlobalRows<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
