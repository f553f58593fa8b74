#include "sparse/blocks.hpp"

#include <numeric>

#include "core/parallel.hpp"
#include "sparse/row_writer.hpp"
#include "sparse/sort_row.hpp"

namespace linden {
namespace {

/// Calls `body(width)`, with a constant for the usual widths: dividing by a variable is slow.
template <class Body>
void with_width(int width, const Body& body) {
  if (width == 2) return body(std::integral_constant<int, 2>());
  if (width == 3) return body(std::integral_constant<int, 3>());
  if (width == 6) return body(std::integral_constant<int, 6>());
  body(width);
}

template <class T, class Width>
bool is_full(const Csr<T>& A, LocalIndex row, int height, Width width) {
  const LocalIndex length = A.length(row);
  const LocalIndex* columns = A.indices().data() + A.begin(row);
  if (length % width != 0) return false;
  for (int i = 1; i < height; ++i) {
    if (A.length(row + i) != length || !std::equal(columns, columns + length, columns + i * length))
      return false;
  }
  for (LocalIndex k = 0; k < length; k += width) {
    if (columns[k] % width != 0 || columns[k + width - 1] != columns[k] + width - 1) return false;
  }
  return true;
}

/// Finds the blocks that a block row touches.
class TouchedBlocks {
 public:
  /// Their first columns, in order.
  std::span<const LocalIndex> operator()(const Pattern& A, LocalIndex first_row, BlockShape shape) {
    firsts_.clear();
    for (LocalIndex row = first_row; row < first_row + shape.height; ++row) {
      if (row > first_row && std::ranges::equal(A.row(row), A.row(row - 1))) continue;
      merged_.clear();
      auto known = firsts_.begin();
      for (LocalIndex block_end = 0; const LocalIndex column : A.row(row)) {
        if (column < block_end) continue;
        while (known != firsts_.end() && *known + shape.width <= column) merged_.push_back(*known++);
        const bool is_known = known != firsts_.end() && *known <= column;
        merged_.push_back(is_known ? *known++ : column / shape.width * shape.width);
        block_end = merged_.back() + shape.width;
      }
      merged_.insert(merged_.end(), known, firsts_.end());
      firsts_.swap(merged_);
    }
    return firsts_;
  }

 private:
  std::vector<LocalIndex> firsts_, merged_;
};

/// Block rows are taken in `perm` and their blocks moved to `iperm`; both may be empty.
template <class T, class Width>
Csr<T> rebuild(const Csr<T>& A, int height, Width width, std::span<const LocalIndex> perm,
               std::span<const LocalIndex> iperm) {
  const BlockShape shape{height, width};
  HostVector<LocalIndex> lengths(A.rows() / height);
  for_each_range(split_rows(A.offsets(), parts_for(A.nonzeros()), height),
                 [&](int /*part*/, LocalIndex begin, LocalIndex end) {
                   TouchedBlocks touched;
                   for (LocalIndex row = begin; row < end; row += height) {
                     lengths[row / height] = is_full(A, row, height, width)
                                                 ? A.length(row)
                                                 : std::ssize(touched(*A.pattern(), row, shape)) * width;
                   }
                 });
  if (perm.empty() && height * std::accumulate(lengths.begin(), lengths.end(), Offset{0}) == A.nonzeros())
    return A;
  const auto source = [&](LocalIndex row) { return perm.empty() ? row : perm[row]; };
  Pattern pattern{A.columns(), HostVector<Offset>(A.rows() + 1), {}};
  parallel_for(A.rows(), [&](LocalIndex row) { pattern.offsets[row + 1] = lengths[source(row) / height]; });
  HostVector<T> values(accumulate_offsets(pattern.offsets));
  pattern.indices.resize(values.size());
  for_each_range(split_rows(pattern.offsets, parts_for(A.nonzeros()), height), [&](int /*part*/,
                                                                                   LocalIndex begin,
                                                                                   LocalIndex end) {
    RowRanker ranker;
    TouchedBlocks touched;
    std::span<const LocalIndex> firsts;
    std::vector<LocalIndex> moved, places;
    for (LocalIndex row = begin; row < end; row += height) {
      const LocalIndex from = source(row), length = lengths[from / height], blocks = length / width;
      if (row + 2 * height < end) prefetch_block_row(A, source(row + 2 * height), height);
      const bool full = A.begin(from + height) - A.begin(from) == Offset{length} * height;
      if (!full) firsts = touched(*A.pattern(), from, shape);
      const auto first_of = [&](LocalIndex k) {
        return full ? A.index(A.begin(from) + k * width) : firsts[k];
      };
      moved.resize(blocks + RowRanker::lanes);
      places.resize(blocks);
      for (LocalIndex k = 0; k < blocks; ++k) moved[k] = iperm.empty() ? first_of(k) : iperm[first_of(k)];
      if (iperm.empty()) {
        for (LocalIndex k = 0; k < blocks; ++k) places[k] = k * width;
      } else {
        ranker.rank(moved.data(), blocks, [&](LocalIndex k, LocalIndex rank) { places[k] = rank * width; });
      }
      for (int i = 0; i < height; ++i) {
        LocalIndex* columns = pattern.indices.data() + pattern.offsets[row + i];
        T* to = values.data() + pattern.offsets[row + i];
        const T* given = A.values().data();
        Offset at = A.begin(from + i);
        const Offset stop = A.end(from + i);
        for (LocalIndex k = 0; k < blocks; ++k) {
          const LocalIndex place = places[k], column = moved[k];
          for (int j = 0; j < width; ++j) {
            const bool stored = full || (at < stop && A.index(at) == firsts[k] + j);
            columns[place + j] = column + j;
            to[place + j] = stored ? given[at++] : T(0);
          }
        }
      }
    }
  });
  return {std::move(pattern), std::move(values)};
}

template <class T>
Csr<T> rebuild(const Csr<T>& A, BlockShape shape, std::span<const LocalIndex> perm,
               std::span<const LocalIndex> iperm) {
  Csr<T> result;
  with_width(shape.width, [&](auto width) { result = rebuild(A, shape.height, width, perm, iperm); });
  return result;
}

}  // namespace

std::shared_ptr<const Pattern> block_pattern(const std::shared_ptr<const Pattern>& A, int size) {
  if (size == 1) return A;
  const auto write = [&](LocalIndex begin, LocalIndex end, RowWriter<float>& writer) {
    TouchedBlocks touched;
    for (LocalIndex node = begin; node < end; ++node) {
      const std::span<const LocalIndex> firsts = touched(*A, node * size, {size, size});
      std::ranges::transform(firsts, writer.append(std::ssize(firsts)).indices,
                             [&](LocalIndex first) { return first / size; });
    }
  };
  std::vector<LocalIndex> cuts = split_rows(A->offsets, parts_for(A->offsets.back()), size);
  for (LocalIndex& cut : cuts) cut /= size;
  return build_rows<float>(cuts, A->columns / size, write).pattern();
}

template <class T>
Csr<T> fill_blocks(const Csr<T>& A, BlockShape shape) {
  return shape == BlockShape{} ? A : rebuild(A, shape, {}, {});
}

template <class T>
Csr<T> permute_blocks(const Csr<T>& A, std::span<const LocalIndex> perm, std::span<const LocalIndex> iperm,
                      int size) {
  return size == 1 ? permute(A, perm, iperm) : rebuild(A, {size, size}, perm, iperm);
}

#define INSTANTIATE(T)                                                                                    \
  template Csr<T> fill_blocks(const Csr<T>&, BlockShape);                                                 \
  template Csr<T> permute_blocks(const Csr<T>&, std::span<const LocalIndex>, std::span<const LocalIndex>, \
                                 int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
