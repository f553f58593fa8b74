#include "sparse/blocks.hpp"

#include "core/parallel.hpp"

namespace linden {
namespace {

template <class T>
bool is_full(const Csr<T>& A, LocalIndex row, BlockShape shape) {
  const LocalIndex length = A.length(row);
  const LocalIndex* columns = A.indices().data() + A.begin(row);
  if (length % shape.width != 0) return false;
  for (int i = 1; i < shape.height; ++i) {
    if (A.length(row + i) != length || !std::equal(columns, columns + length, columns + i * length))
      return false;
  }
  for (LocalIndex k = 0; k < length; k += shape.width) {
    if (columns[k] % shape.width != 0 || columns[k + shape.width - 1] != columns[k] + shape.width - 1)
      return false;
  }
  return true;
}

/// The first columns of the blocks that a block row touches, in order.
template <class T>
std::vector<LocalIndex> touched_blocks(const Csr<T>& A, LocalIndex row, BlockShape shape) {
  std::vector<LocalIndex> firsts;
  for (Offset k = A.begin(row); k < A.begin(row + shape.height); ++k)
    firsts.push_back(A.index(k) / shape.width * shape.width);
  std::sort(firsts.begin(), firsts.end());
  firsts.erase(std::unique(firsts.begin(), firsts.end()), firsts.end());
  return firsts;
}

}  // namespace

template <class T>
Csr<T> fill_blocks(const Csr<T>& A, BlockShape shape) {
  if (shape == BlockShape{}) return A;
  const int height = shape.height, width = shape.width;
  const std::vector<LocalIndex> cuts = split_rows(A.offsets(), parts_for(A.nonzeros()), height);
  Pattern pattern{A.columns(), HostVector<Offset>(A.rows() + 1), {}};
  for_each_range(cuts, [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    for (LocalIndex row = begin; row < end; row += height) {
      const Offset length =
          is_full(A, row, shape) ? A.length(row) : std::ssize(touched_blocks(A, row, shape)) * width;
      std::fill_n(pattern.offsets.begin() + row + 1, height, length);
    }
  });
  if (accumulate_offsets(pattern.offsets) == A.nonzeros()) return A;
  HostVector<T> values(pattern.offsets.back());
  pattern.indices.resize(values.size());
  for_each_range(cuts, [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    for (LocalIndex row = begin; row < end; row += height) {
      Offset to = pattern.offsets[row];
      const Offset from = A.begin(row), count = A.begin(row + height) - from;
      if (count == pattern.offsets[row + height] - to) {
        std::copy_n(A.indices().data() + from, count, pattern.indices.data() + to);
        std::copy_n(A.values().data() + from, count, values.data() + to);
        continue;
      }
      const std::vector<LocalIndex> firsts = touched_blocks(A, row, shape);
      for (LocalIndex i = row; i < row + height; ++i) {
        Offset k = A.begin(i);
        for (const LocalIndex first : firsts) {
          for (LocalIndex column = first; column < first + width; ++column) {
            pattern.indices[to] = column;
            values[to++] = k < A.end(i) && A.index(k) == column ? A.value(k++) : T(0);
          }
        }
      }
    }
  });
  return {std::move(pattern), std::move(values)};
}

#define INSTANTIATE(T) template Csr<T> fill_blocks(const Csr<T>&, BlockShape);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
