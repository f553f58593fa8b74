#include "sparse/blocks.hpp"

#include <numeric>

#include "core/parallel.hpp"
#include "sparse/sort_row.hpp"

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

template <class T>
void prefetch_rows(const Csr<T>& A, LocalIndex first, int count) {
  for (Offset k = A.begin(first); k < A.begin(first + count); k += 8)
    __builtin_prefetch(A.values().data() + k);
  for (Offset k = A.begin(first); k < A.end(first); k += 16) __builtin_prefetch(A.indices().data() + k);
}

/// Block rows are taken in `order` and their blocks moved to `place`; both may be empty.
template <class T>
Csr<T> rebuild(const Csr<T>& A, BlockShape shape, std::span<const LocalIndex> order,
               std::span<const LocalIndex> place) {
  const int height = shape.height, width = shape.width;
  HostVector<LocalIndex> lengths(A.rows() / height);
  for_each_range(split_rows(A.offsets(), parts_for(A.nonzeros()), height), [&](int /*part*/, LocalIndex begin,
                                                                               LocalIndex end) {
    for (LocalIndex row = begin; row < end; row += height) {
      lengths[row / height] =
          is_full(A, row, shape) ? A.length(row) : std::ssize(touched_blocks(A, row, shape)) * width;
    }
  });
  if (order.empty() && height * std::accumulate(lengths.begin(), lengths.end(), Offset{0}) == A.nonzeros())
    return A;
  const auto source = [&](LocalIndex row) { return order.empty() ? row : order[row]; };
  Pattern pattern{A.columns(), HostVector<Offset>(A.rows() + 1), {}};
  parallel_for(A.rows(), [&](LocalIndex row) { pattern.offsets[row + 1] = lengths[source(row) / height]; });
  HostVector<T> values(accumulate_offsets(pattern.offsets));
  pattern.indices.resize(values.size());
  for_each_range(
      split_rows(pattern.offsets, parts_for(A.nonzeros()), height),
      [&](int /*part*/, LocalIndex begin, LocalIndex end) {
        RowRanker ranker;
        std::vector<LocalIndex> firsts, moved;
        for (LocalIndex row = begin; row < end; row += height) {
          const LocalIndex from = source(row), length = lengths[from / height], blocks = length / width;
          if (row + 2 * height < end) prefetch_rows(A, source(row + 2 * height), height);
          const bool full = A.begin(from + height) - A.begin(from) == Offset{length} * height;
          if (!full) firsts = touched_blocks(A, from, shape);
          const auto first_of = [&](LocalIndex k) {
            return full ? A.index(A.begin(from) + k * width) : firsts[k];
          };
          moved.resize(blocks + RowRanker::lanes);
          for (LocalIndex k = 0; k < blocks; ++k) moved[k] = place.empty() ? first_of(k) : place[first_of(k)];
          ranker.rank(moved.data(), blocks, [&](LocalIndex k, LocalIndex rank) {
            for (int i = 0; i < height; ++i) {
              const Offset to = pattern.offsets[row + i] + rank * width, at = A.begin(from + i) + k * width;
              for (int j = 0; j < width; ++j) {
                pattern.indices[to + j] = moved[k] + j;
                values[to + j] = full ? A.value(at + j) : A.at(from + i, firsts[k] + j);
              }
            }
          });
        }
      });
  return {std::move(pattern), std::move(values)};
}

}  // namespace

template <class T>
Csr<T> fill_blocks(const Csr<T>& A, BlockShape shape) {
  return shape == BlockShape{} ? A : rebuild(A, shape, {}, {});
}

template <class T>
Csr<T> permute_blocks(const Csr<T>& A, std::span<const LocalIndex> order, std::span<const LocalIndex> place,
                      int size) {
  return size == 1 ? permute(A, order, place) : rebuild(A, {size, size}, order, place);
}

#define INSTANTIATE(T)                                                                                    \
  template Csr<T> fill_blocks(const Csr<T>&, BlockShape);                                                 \
  template Csr<T> permute_blocks(const Csr<T>&, std::span<const LocalIndex>, std::span<const LocalIndex>, \
                                 int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
