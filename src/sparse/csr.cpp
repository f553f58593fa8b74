#include "sparse/csr.hpp"

#include "core/parallel.hpp"
#include "core/prefetch.hpp"
#include "core/zeroed.hpp"
#include "sparse/sort_row.hpp"

namespace linden {

template <class T>
HostVector<T> diagonal(const Csr<T>& A) {
  HostVector<T> result(A.rows());
  for_each_range(split_rows(A.offsets()), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    // Mostly it is as far into its row as the last one was. Unlike a search, that guess lets the
    // loads of many rows be under way together.
    Offset place = 0;
    for (LocalIndex row = begin; row < end; ++row) {
      const Offset guess = A.begin(row) + place;
      if (guess < A.end(row) && A.index(guess) == row) {
        result[row] = A.value(guess);
        continue;
      }
      const Offset found = A.lower_bound(row, row);
      result[row] = found < A.end(row) && A.index(found) == row ? A.value(found) : T(0);
      place = found - A.begin(row);
    }
  });
  return result;
}

// Each thread counts the columns of its own rows, so that it can then place them on its own.
template <class T>
Csr<T> transpose(const Csr<T>& A) {
  const int parts = std::min<Offset>(parts_for(A.nonzeros()), 1 + A.nonzeros() / (A.columns() + 1));
  const std::vector<LocalIndex> cuts = split_rows(A.offsets(), parts);
  std::vector<HostVector<LocalIndex>> next(parts);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    next[part].assign(A.columns(), 0);
    LocalIndex* counts = next[part].data();
    for (Offset k = A.begin(begin); k < A.begin(end); ++k) ++counts[A.index(k)];
  });
  Pattern pattern{A.rows(), HostVector<Offset>(A.columns() + 1), HostVector<LocalIndex>(A.nonzeros())};
  parallel_for(A.columns(), [&](LocalIndex column) {
    LocalIndex length = 0;
    for (HostVector<LocalIndex>& counts : next) length += std::exchange(counts[column], length);
    pattern.offsets[column + 1] = length;
  });
  HostVector<T> values(accumulate_offsets(pattern.offsets));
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
Csr<T> permute(const Csr<T>& A, std::span<const LocalIndex> order, std::span<const LocalIndex> place) {
  const LocalIndex rows = order.empty() ? A.rows() : static_cast<LocalIndex>(order.size());
  const auto source = [&](LocalIndex row) { return order.empty() ? row : order[row]; };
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
      if (place.empty()) {
        std::copy_n(A.indices().data() + from, length, pattern.indices.data() + to);
        std::copy_n(A.values().data() + from, length, values.data() + to);
        continue;
      }
      if (std::ssize(moved) < length + RowRanker::lanes) moved.resize(2 * length + RowRanker::lanes);
      for (LocalIndex k = 0; k < length; ++k) moved[k] = place[A.index(from + k)];
      ranker.rank(moved.data(), length, [&](LocalIndex k, LocalIndex rank) {
        pattern.indices[to + rank] = moved[k];
        values[to + rank] = A.value(from + k);
      });
    }
  });
  return {std::move(pattern), std::move(values)};
}

HostVector<LocalIndex> invert(std::span<const LocalIndex> order) {
  HostVector<LocalIndex> place(order.size());
  parallel_for(static_cast<LocalIndex>(order.size()), [&](LocalIndex i) { place[order[i]] = i; });
  return place;
}

template <class T>
Csr<T> empty_block(LocalIndex rows, LocalIndex columns) {
  HostVector<Offset> offsets(rows + 1);
  // Zeros that are only read take no memory.
  if (!arrives_cleared(offsets.size() * sizeof(Offset))) std::ranges::fill(offsets, 0);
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
