#include "dense/matrix.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace linden::dense {

template <class T>
DenseMatrix<T>::DenseMatrix(const ProcessGrid& grid, Scheduler& scheduler, GlobalIndex order, Offset block)
    : grid_(grid),
      scheduler_(scheduler),
      order_(order),
      block_(std::clamp<Offset>(order, 1, block)),
      stride_(stride_for(block_)),
      rows_(order, block_, grid.weights.rows, grid.row),
      columns_(order, block_, grid.weights.columns, grid.column) {
  grid.all.together(
      [&] { data_ = scheduler.allocate<T>(columns_.mine().size() * rows_.local_size() * stride_); });
}

// An odd number of cache lines: a panel's narrow columns would otherwise crowd into a few of a cache's sets.
template <class T>
Offset DenseMatrix<T>::stride_for(Offset block) {
  constexpr Offset line = 64 / sizeof(T);
  return block < 4 * line ? block : ((block + line - 1) / line | 1) * line;
}

template <class T>
void DenseMatrix<T>::for_each_piece(const std::function<void(Offset, Offset, Offset)>& body) const {
  const Offset height = rows_.local_size();
  const int parts = parts_for(height * columns_.local_size() / 8);
  for_each_part(parts, [&](int part) {
    const Offset first = height * part / parts, end = height * (part + 1) / parts;
    for (const Offset k : columns_.mine()) body(k, first, end - first);
  });
}

template <class T>
void DenseMatrix<T>::assign_rows(const Layout& layout, const std::function<void(LocalIndex, T*)>& write_row) {
  constexpr Offset batch_bytes = 8 << 20;
  const Offset batch = batch_bytes / (sizeof(T) * (order_ + 1)) + 1;
  const Communicator& comm = grid_.all;
  const std::span<const GlobalIndex> starts = layout.starts();
  const Offset longest = comm.max<Offset>(layout.owned());
  HostVector<T> whole(std::min(batch, longest) * order_), out;

  for (Offset done = 0; done < longest; done += batch) {
    const auto rows_of = [&](int rank) {
      return std::clamp<Offset>(starts[rank + 1] - starts[rank] - done, 0, batch);
    };
    const Offset count = rows_of(comm.rank());
    const int parts = parts_for(count * order_);
    for_each_part(parts, [&](int part) {
      for (Offset i = count * part / parts; i < count * (part + 1) / parts; ++i) {
        std::fill_n(&whole[i * order_], order_, T(0));
        write_row(static_cast<LocalIndex>(done + i), &whole[i * order_]);
      }
    });

    out.clear();
    std::vector<std::int64_t> counts(comm.size(), 0);
    for (int rank = 0; rank < comm.size(); ++rank) {
      for (Offset i = 0; i < count; ++i) {
        if (rows_.owner_of_index(layout.first() + done + i) != grid_.shape.row_of(rank)) continue;
        for (Offset k = 0; k < columns_.blocks(); ++k) {
          if (columns_.owner(k) != grid_.shape.column_of(rank)) continue;
          const T* piece = &whole[i * order_ + columns_.start(k)];
          out.insert(out.end(), piece, piece + columns_.width(k));
          counts[rank] += columns_.width(k);
        }
      }
    }

    const HostVector<T> in = comm.all_to_all<T>(out, counts);
    const T* next = in.data();
    for (int rank = 0; rank < comm.size(); ++rank) {
      for (GlobalIndex row = starts[rank] + done; row < starts[rank] + done + rows_of(rank); ++row) {
        if (rows_.owner_of_index(row) != grid_.row) continue;
        for (const Offset k : columns_.mine()) {
          std::copy_n(next, columns_.width(k), column(k).row(rows_.local(row)));
          next += columns_.width(k);
        }
      }
    }
  }
}

template <class T>
void DenseMatrix<T>::multiply(std::span<const T> x, std::span<T> y) const {
  std::vector<T> sums(rows_.local_size(), T(0)), terms(sums.size());
  for_each_piece([&](Offset k, Offset first, Offset count) {
    scheduler_.blas().gemv(column(k).part(first, 0, count, columns_.width(k)), &x[columns_.start(k)],
                           terms.data() + first);
    for (Offset i = first; i < first + count; ++i) sums[i] += terms[i];
  });
  std::ranges::fill(y, T(0));
  for (Offset i = 0; i < std::ssize(sums); ++i) y[rows_.global(i)] = sums[i];
  sum_over(grid_.all, y);
}

template <class T>
void sum_over(const Communicator& comm, std::span<T> values) {
  if (comm.size() == 1) return;
  if constexpr (std::is_same_v<T, float>) {
    std::vector<double> wide(values.begin(), values.end());
    sum_over<double>(comm, wide);
    std::ranges::copy(wide, values.begin());
  } else {
    comm.all_reduce(std::span(reinterpret_cast<double*>(values.data()), values.size_bytes() / sizeof(double)),
                    Combine::sum);
  }
}

#define INSTANTIATE(T)           \
  template class DenseMatrix<T>; \
  template void sum_over(const Communicator&, std::span<T>);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::dense
