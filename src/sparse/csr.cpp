#include "sparse/csr.hpp"

#include "core/parallel.hpp"
#include "core/prefetch.hpp"
#include "core/zeroed.hpp"
#include "sparse/sort_row.hpp"

namespace linden {
namespace {

/// Each thread counts the columns of its own rows, so that it can then write them on its own.
template <class T>
Csr<T> transpose_by_counts(const Csr<T>& A, int parts) {
  const std::vector<LocalIndex> cuts = split_rows(A.offsets(), parts);
  std::vector<HostVector<LocalIndex>> next(parts);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    next[part].assign(A.columns(), 0);
    LocalIndex* counts = next[part].data();
    for (Offset k = A.begin(begin); k < A.begin(end); ++k) ++counts[A.index(k)];
  });
  Pattern pattern{A.rows(), offsets_from_counts(next), HostVector<LocalIndex>(A.nonzeros())};
  HostVector<T> values(A.nonzeros());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    LocalIndex* placed = next[part].data();
    for (LocalIndex row = begin; row < end; ++row) {
      for (Offset k = A.begin(row); k < A.end(row); ++k) {
        const Offset to = pattern.offsets[A.index(k)] + placed[A.index(k)]++;
        pattern.indices[to] = row;
        values[to] = A.value(k);
      }
    }
  });
  return {std::move(pattern), std::move(values)};
}

/// A radix sort with two digits: the threads deal their entries into buckets of consecutive columns, and then
/// sort a bucket each. That moves every entry twice, but its work does not grow with the threads.
template <class T>
Csr<T> transpose_by_buckets(const Csr<T>& A, int parts) {
  struct Entry {
    LocalIndex row, column;
    T value;
  };
  const LocalIndex width = (A.columns() - 1) / parts + 1;
  const int buckets = (A.columns() - 1) / width + 1;
  const std::vector<LocalIndex> cuts = split_rows(A.offsets(), parts);

  HostVector<Offset> starts(buckets * parts + 1);  // By bucket, and within one by part.
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    std::vector<Offset> counts(buckets, 0);
    for (Offset k = A.begin(begin); k < A.begin(end); ++k) ++counts[A.index(k) / width];
    for (int bucket = 0; bucket < buckets; ++bucket) starts[bucket * parts + part + 1] = counts[bucket];
  });
  HostVector<Entry> dealt(accumulate_offsets(starts));
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    std::vector<Offset> next(buckets);
    for (int bucket = 0; bucket < buckets; ++bucket) next[bucket] = starts[bucket * parts + part];
    for (LocalIndex row = begin; row < end; ++row) {
      for (Offset k = A.begin(row); k < A.end(row); ++k)
        dealt[next[A.index(k) / width]++] = {row, A.index(k), A.value(k)};
    }
  });

  Pattern pattern{A.rows(), HostVector<Offset>(A.columns() + 1), HostVector<LocalIndex>(A.nonzeros())};
  pattern.offsets[0] = 0;
  HostVector<T> values(A.nonzeros());
  for_each_part(buckets, [&](int bucket) {
    const LocalIndex first = bucket * width;
    const Offset begin = starts[bucket * parts], end = starts[(bucket + 1) * parts];
    // These hold each column's count, then its next free place, and so at last its end.
    const std::span<Offset> next(&pattern.offsets[first + 1], std::min(width, A.columns() - first));
    std::ranges::fill(next, 0);
    for (Offset k = begin; k < end; ++k) ++next[dealt[k].column - first];
    for (Offset sum = begin; Offset & place : next) sum += std::exchange(place, sum);
    for (Offset k = begin; k < end; ++k) {
      const Offset to = next[dealt[k].column - first]++;
      pattern.indices[to] = dealt[k].row;
      values[to] = dealt[k].value;
    }
  });
  return {std::move(pattern), std::move(values)};
}

}  // namespace

template <class T>
HostVector<T> diagonal(const Csr<T>& A) {
  HostVector<T> result(A.rows());
  for_each_range(split_rows(A.offsets()), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    // A diagonal is mostly as far into its row as the last one was. Unlike a search, that guess lets the
    // loads of many rows overlap.
    Offset last_hit = 0;
    for (LocalIndex row = begin; row < end; ++row) {
      const Offset guess = A.begin(row) + last_hit;
      if (guess < A.end(row) && A.index(guess) == row) {
        result[row] = A.value(guess);
        continue;
      }
      const Offset found = A.lower_bound(row, row);
      result[row] = found < A.end(row) && A.index(found) == row ? A.value(found) : T(0);
      last_hit = found - A.begin(row);
    }
  });
  return result;
}

template <class T>
Csr<T> transpose(const Csr<T>& A) {
  // A count of every column for each thread must not outweigh the entries.
  const int parts = parts_for(A.nonzeros());
  const bool counts_fit = Offset{parts - 1} * A.columns() <= 2 * A.nonzeros();
  return counts_fit ? transpose_by_counts(A, parts) : transpose_by_buckets(A, parts);
}

template <class To, class From>
Csr<To> convert(const Csr<From>& A) {
  if constexpr (std::is_same_v<To, From>) {
    return A;
  } else {
    HostVector<To> values(A.nonzeros());
    parallel_for(A.nonzeros(), [&](Offset k) { values[k] = static_cast<To>(A.value(k)); });
    return {A.pattern(), std::move(values)};
  }
}

template <class T>
Csr<T> permute(const Csr<T>& A, std::span<const LocalIndex> perm, std::span<const LocalIndex> iperm) {
  const LocalIndex rows = perm.empty() ? A.rows() : static_cast<LocalIndex>(perm.size());
  const auto source = [&](LocalIndex row) { return perm.empty() ? row : perm[row]; };
  Pattern pattern{A.columns(), HostVector<Offset>(rows + 1), {}};
  parallel_for(rows, [&](LocalIndex row) { pattern.offsets[row + 1] = A.length(source(row)); });
  HostVector<T> values(accumulate_offsets(pattern.offsets));
  pattern.indices.resize(values.size());
  for_each_range(split_rows(pattern.offsets), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    RowRanker ranker;
    std::vector<LocalIndex> moved;
    for (LocalIndex row = begin; row < end; ++row) {
      if (row + 16 < end) {
        __builtin_prefetch(A.offsets().data() + source(row + 16));
        const Offset next = A.begin(source(row + 8));
        for (int line = 0; line < 2; ++line) prefetch(A.indices().data(), next + 16 * line);
        for (int line = 0; line < 3; ++line) prefetch(A.values().data(), next + 8 * line);
      }
      const Offset from = A.begin(source(row)), to = pattern.offsets[row];
      const LocalIndex length = A.length(source(row));
      if (iperm.empty()) {
        std::copy_n(A.indices().data() + from, length, pattern.indices.data() + to);
        std::copy_n(A.values().data() + from, length, values.data() + to);
        continue;
      }
      if (std::ssize(moved) < length + RowRanker::lanes) moved.resize(2 * length + RowRanker::lanes);
      for (LocalIndex k = 0; k < length; ++k) moved[k] = iperm[A.index(from + k)];
      ranker.rank(moved.data(), length, [&](LocalIndex k, LocalIndex rank) {
        pattern.indices[to + rank] = moved[k];
        values[to + rank] = A.value(from + k);
      });
    }
  });
  return {std::move(pattern), std::move(values)};
}

template <class T>
Csr<T> empty_block(LocalIndex rows, LocalIndex columns) {
  const bool cleared = request_cleared((rows + std::size_t{1}) * sizeof(Offset));
  HostVector<Offset> offsets(rows + 1);
  if (!cleared) std::ranges::fill(offsets, 0);
  return {Pattern{columns, std::move(offsets), {}}, {}};
}

#define INSTANTIATE(T)                                                                              \
  template HostVector<T> diagonal(const Csr<T>&);                                                   \
  template Csr<T> transpose(const Csr<T>&);                                                         \
  template Csr<T> convert<T>(const Csr<T>&);                                                        \
  template Csr<T> permute(const Csr<T>&, std::span<const LocalIndex>, std::span<const LocalIndex>); \
  template Csr<T> empty_block<T>(LocalIndex, LocalIndex);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)
template Csr<float> convert<float>(const Csr<double>&);
template Csr<double> convert<double>(const Csr<float>&);

}  // namespace linden
