#include "solve/direct/first_rank.hpp"

#include <algorithm>
#include <limits>

#include "comm/gather.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "solve/direct/front_memory.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::direct {
namespace {

/// Calls `visit(in_whole, by_rank, length)` for each rank's part of each column, with its positions among
/// whole columns and among the ranks' blocks.
template <class Visit>
void for_each_piece(const Layout& layout, int columns, const Visit& visit) {
  const std::span<const GlobalIndex> starts = layout.starts();
  for (std::size_t rank = 0; rank + 1 < starts.size(); ++rank) {
    const Offset length = starts[rank + 1] - starts[rank];
    for (int j = 0; j < columns; ++j)
      visit(j * layout.global() + starts[rank], starts[rank] * columns + j * length, length);
  }
}

bool is_whole_on_host(const Layout& layout) { return comm_of(layout).size() == 1 && !layout.on_device(); }

template <class T>
void require_finite(std::span<const Accumulator<T>> b, Offset rows) {
  const Offset bad =
      std::ranges::find_if_not(b, [](Accumulator<T> value) { return is_finite(value); }) - b.begin();
  if (bad < std::ssize(b))
    fail("b holds a number that is not finite, in row {} of column {}", bad % rows + 1, bad / rows + 1);
}

}  // namespace

template <class T>
Csr<Accumulator<T>> gather_matrix(const Matrix<T>& A) {
  const Communicator& comm = comm_of(A.layout());
  comm.together([&] {
    const GlobalIndex order = std::max(A.rows(), A.columns());
    if (order > std::numeric_limits<LocalIndex>::max() / 2)
      fail<ResourceError>("{} rows are too many for lu on one rank; use an iterative preconditioner", order);
    constexpr double copies = 4;  // As sent, gathered and scaled, and the least that the factors can be.
    const double bytes =
        copies * static_cast<double>(A.nonzeros()) * (sizeof(Accumulator<T>) + sizeof(LocalIndex));
    if (comm.rank() == 0) require_room(bytes, "the matrix on one rank");
  });
  Csr<T> whole = data_of(A).owned;
  if (comm.size() > 1) {
    const GlobalRows<T> mine = global_rows(A);
    HostVector<Offset> lengths(A.layout().owned());
    parallel_for(A.layout().owned(),
                 [&](LocalIndex row) { lengths[row] = mine.offsets[row + 1] - mine.offsets[row]; });
    Pattern pattern;
    pattern.offsets = gather_to_first(comm, lengths);
    pattern.columns = comm.rank() == 0 ? static_cast<LocalIndex>(A.columns()) : 0;
    pattern.offsets.insert(pattern.offsets.begin(), 0);
    accumulate_offsets(pattern.offsets);
    pattern.indices = gather_to_first(comm, HostVector<LocalIndex>(mine.columns.begin(), mine.columns.end()));
    whole = {std::move(pattern), gather_to_first(comm, mine.values)};
  }
  Csr<Accumulator<T>> converted;
  comm.together([&] { converted = convert<Accumulator<T>>(whole); });
  return converted;
}

template <class T>
HostVector<Accumulator<T>> gather_right_hand_sides(const Vector<T>& b) {
  const Layout& layout = b.layout();
  if (is_whole_on_host(layout)) {
    const Offset n = layout.owned();
    HostVector<Accumulator<T>> whole(n * b.columns());
    for (int j = 0; j < b.columns(); ++j)
      parallel_for(
          n, [from = b.data() + j * b.stride(), to = whole.data() + j * n](Offset i) { to[i] = from[i]; });
    require_finite<T>(whole, n);
    return whole;
  }
  const HostVector<T> by_rank = gather_to_first(comm_of(layout), b.to_host());
  HostVector<Accumulator<T>> whole;
  comm_of(layout).together([&] {
    if (comm_of(layout).rank() != 0) return;
    whole.resize(by_rank.size());
    for_each_piece(layout, b.columns(), [&](Offset to, Offset from, Offset length) {
      std::copy_n(by_rank.begin() + from, length, whole.begin() + to);
    });
    require_finite<T>(whole, layout.global());
  });
  return whole;
}

template <class T>
void scatter_columns(std::span<const Accumulator<T>> whole, Vector<T>& x) {
  const Layout& layout = x.layout();
  const Communicator& comm = comm_of(layout);
  if (is_whole_on_host(layout)) {
    const Offset n = layout.owned();
    for (int j = 0; j < x.columns(); ++j)
      parallel_for(
          n, [from = whole.data() + j * n, to = x.data() + j * x.stride()](Offset i) { to[i] = T(from[i]); });
    return;
  }
  HostVector<T> by_rank;
  std::vector<std::int64_t> counts(comm.size(), 0);
  comm.together([&] {
    if (comm.rank() != 0) return;
    by_rank.resize(whole.size());
    for_each_piece(layout, x.columns(), [&](Offset from, Offset to, Offset length) {
      for (Offset i = 0; i < length; ++i) by_rank[to + i] = T(whole[from + i]);
    });
    for (int rank = 0; rank < comm.size(); ++rank)
      counts[rank] = (layout.starts()[rank + 1] - layout.starts()[rank]) * x.columns();
  });
  const HostVector<T> mine = comm.all_to_all<T>(by_rank, counts);
  x.copy_from(Vector<T>(layout, std::span<const T>(mine), x.columns()));
}

void broadcast(const Communicator& comm, Result& result) {
  struct Figures {
    Status status;
    int iterations;
    double residual, backward_error;
  };
  std::vector<Figures> sent{{result.status, result.iterations, result.residual, result.backward_error}};
  comm.broadcast(sent);
  const Figures& figures = sent[0];
  result.status = figures.status;
  result.iterations = figures.iterations;
  result.residual = figures.residual;
  result.backward_error = figures.backward_error;
  comm.broadcast(result.message);
  comm.broadcast(result.method);
  comm.broadcast(result.history);
}

#define INSTANTIATE(T)                                                           \
  template Csr<Accumulator<T>> gather_matrix(const Matrix<T>&);                  \
  template HostVector<Accumulator<T>> gather_right_hand_sides(const Vector<T>&); \
  template void scatter_columns(std::span<const Accumulator<T>>, Vector<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::direct
