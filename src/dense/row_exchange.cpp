#include "dense/row_exchange.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

namespace linden::dense {

RowExchange::RowExchange(const ProcessGrid& grid, const BlockDistribution& rows, GlobalIndex first,
                         std::span<const GlobalIndex> pivots)
    : comm_(grid.down_column),
      top_owner_(rows.owner_of_index(first)),
      top_rows_(std::ssize(pivots)),
      local_first_(rows.local(first)),
      by_rank_(comm_.size()) {
  std::map<GlobalIndex, GlobalIndex> origins;
  const auto origin = [&](GlobalIndex row) -> GlobalIndex& {
    return origins.try_emplace(row, row).first->second;
  };
  for (Offset i = 0; i < top_rows_; ++i) std::swap(origin(first + i), origin(pivots[i]));
  for (const auto& [to, from] : origins) {
    const bool rises = to < first + top_rows_;
    const GlobalIndex far_row = rises ? from : to;
    const int owner = rows.owner_of_index(far_row);
    (rises ? by_rank_[owner].rising : by_rank_[owner].sinking).push_back((rises ? to : from) - first);
    if (owner == comm_.rank()) (rises ? rising_rows_ : sunk_rows_).push_back(rows.local(far_row));
  }
}

std::vector<Offset> RowExchange::touched_rows() const {
  std::vector<Offset> touched = sunk_rows_;
  for (Offset i = 0; i < top_rows_ && comm_.rank() == top_owner_; ++i) touched.push_back(local_first_ + i);
  return touched;
}

template <class T>
void RowExchange::apply(std::span<const Target<T>> targets, HostVector<T>& buffer) const {
  const int me = comm_.rank();
  Offset width = 0;
  for (const Target<T>& target : targets) width += target.column.columns;
  if (std::ssize(buffer) < 2 * top_rows_ * width) buffer = HostVector<T>(2 * top_rows_ * width);

  // A piece of the buffer holds some rows of one target, then the same rows of the next.
  const auto for_each_row = [&](const Message& piece, const std::vector<Offset>& rows, const auto& body) {
    T* packed = static_cast<T*>(piece.data);
    for (const Target<T>& target : targets) {
      for (const Offset row : rows) {
        body(target, row, packed, target.column.columns);
        packed += target.column.columns;
      }
    }
  };
  std::vector<Message> rising, sinking, sends, receives;
  T* unused = buffer.data();
  const auto piece = [&](int rank, const std::vector<Offset>& rows) {
    return Message{rank, std::exchange(unused, unused + rows.size() * width),
                   rows.size() * width * sizeof(T)};
  };
  for (int rank = 0; rank < comm_.size(); ++rank) {
    rising.push_back(piece(rank, by_rank_[rank].rising));
    sinking.push_back(piece(rank, by_rank_[rank].sinking));
  }

  for_each_row(rising[me], rising_rows_, [](const Target<T>& target, Offset row, T* packed, Offset count) {
    std::copy_n(target.column.row(row), count, packed);
  });
  for (int rank = 0; rank < comm_.size(); ++rank) {
    if (me == top_owner_) {
      for_each_row(sinking[rank], by_rank_[rank].sinking,
                   [&](const Target<T>& target, Offset i, T* packed, Offset count) {
                     std::copy_n(target.column.row(local_first_ + i), count, packed);
                   });
    }
    if (rank == me) continue;
    sends.push_back({rank, rising[me].data, rising[me].bytes});
    receives.push_back(rising[rank]);
    if (me == top_owner_) sends.push_back(sinking[rank]);
    if (rank == top_owner_) receives.push_back({rank, sinking[me].data, sinking[me].bytes});
  }
  comm_.start(sends, receives).reset();

  for (int rank = 0; rank < comm_.size(); ++rank) {
    for_each_row(rising[rank], by_rank_[rank].rising,
                 [](const Target<T>& target, Offset i, T* packed, Offset count) {
                   std::copy_n(packed, count, target.top + i * target.column.stride);
                 });
  }
  for_each_row(sinking[me], sunk_rows_, [](const Target<T>& target, Offset row, T* packed, Offset count) {
    std::copy_n(packed, count, target.column.row(row));
  });
}

template <class T>
void swap_rows(const MatrixView<T>& column, GlobalIndex first, std::span<const GlobalIndex> pivots) {
  constexpr Offset chunk = 4096 / sizeof(T), line = 64 / sizeof(T), rows_ahead = 2;
  std::array<std::byte, chunk * sizeof(T)> held;
  for (Offset i = 0; i < std::ssize(pivots); ++i) {
    if (i + rows_ahead < std::ssize(pivots)) {
      for (Offset j = 0; j < column.columns; j += line)
        __builtin_prefetch(column.row(pivots[i + rows_ahead]) + j);
    }
    if (pivots[i] == first + i) continue;
    // The C library copies with the widest registers that the processor has.
    for (Offset j = 0; j < column.columns; j += chunk) {
      const std::size_t bytes = std::min(chunk, column.columns - j) * sizeof(T);
      void *upper = column.row(first + i) + j, *lower = column.row(pivots[i]) + j;
      std::memmove(held.data(), upper, bytes);
      std::memmove(upper, lower, bytes);
      std::memmove(lower, held.data(), bytes);
    }
  }
}

#define INSTANTIATE(T)                                                                \
  template void RowExchange::apply(std::span<const Target<T>>, HostVector<T>&) const; \
  template void swap_rows(const MatrixView<T>&, GlobalIndex, std::span<const GlobalIndex>);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::dense
