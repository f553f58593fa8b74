#include "sparse/redistribution.hpp"

#include <numeric>

#include "comm/exchange.hpp"
#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "sparse/assemble.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

std::shared_ptr<const Halo> arrivals(const Layout& from, std::span<const GlobalIndex> origins) {
  std::vector<GlobalIndex> foreign;
  std::ranges::copy_if(origins, std::back_inserter(foreign),
                       [&](GlobalIndex row) { return !from.owns(row); });
  return make_halo(from, std::move(foreign));
}

}  // namespace

Redistribution::Redistribution(const Layout& from, const Executor& executor,
                               std::span<const GlobalIndex> origins)
    : halo_(arrivals(from, origins)),
      to_(layout_on(executor, comm_of(from), static_cast<LocalIndex>(origins.size()))),
      sources_(origins.size()) {
  parallel_for(to_.owned(), [&](LocalIndex row) { sources_[row] = halo_->local(origins[row]); });
}

Redistribution Redistribution::to_ranks(const Layout& from, const Executor& executor,
                                        std::span<const int> ranks) {
  std::vector<std::int64_t> counts(comm_of(from).size()), next(counts.size());
  for (const int rank : ranks) ++counts[rank];
  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), std::int64_t{0});
  HostVector<GlobalIndex> sorted(ranks.size());
  for (LocalIndex row = 0; row < from.owned(); ++row) sorted[next[ranks[row]]++] = from.first() + row;
  return {from, executor, comm_of(from).all_to_all<GlobalIndex>(sorted, counts)};
}

template <class T>
void Redistribution::take(const T* old_rows, T* new_rows) const {
  const HostVector<T> arrived = halo_->fetch(old_rows);
  parallel_for(to_.owned(), [&, kept = from().owned()](LocalIndex row) {
    new_rows[row] = sources_[row] < kept ? old_rows[sources_[row]] : arrived[sources_[row] - kept];
  });
}

template <class T>
HostVector<T> Redistribution::give_back(const T* new_rows) const {
  HostVector<T> old_rows(halo_->extent());
  parallel_for(to_.owned(), [&](LocalIndex row) { old_rows[sources_[row]] = new_rows[row]; });
  halo_->collect(old_rows, [](T& mine, T theirs) { mine = theirs; });
  old_rows.resize(from().owned());
  return old_rows;
}

template <class T>
Matrix<T> Redistribution::move(const Matrix<T>& A) const {
  const Csr<T>&owned = data_of(A).owned, &ghost = data_of(A).ghost;
  HostVector<GlobalIndex> numbers(to_.owned());
  std::iota(numbers.begin(), numbers.end(), to_.first());
  numbers = give_back(numbers.data());
  const HostVector<GlobalIndex> ghost_numbers = data_of(A).halo->fetch(numbers.data());
  HostVector<Offset> lengths(owned.rows());
  parallel_for(owned.rows(), [&](LocalIndex row) { lengths[row] = owned.length(row) + ghost.length(row); });
  const auto write_row = [&](LocalIndex row, GlobalRows<T>& rows, Offset to) {
    for (Offset k = owned.begin(row); k < owned.end(row); ++k)
      rows.columns[to] = numbers[owned.index(k)], rows.values[to++] = owned.value(k);
    for (Offset k = ghost.begin(row); k < ghost.end(row); ++k)
      rows.columns[to] = ghost_numbers[ghost.index(k)], rows.values[to++] = ghost.value(k);
  };
  const auto make_room = [&](GlobalRows<T>& rows) {
    const Offset count = accumulate_offsets(rows.offsets);
    comm_of(to_).together([&] { rows.columns.resize(count), rows.values.resize(count); });
  };

  GlobalRows<T> leaving, arrived;
  for (const LocalIndex row : halo_->shared()) leaving.offsets.push_back(lengths[row]);
  make_room(leaving);
  for_each_row(leaving.offsets,
               [&](LocalIndex k) { write_row(halo_->shared()[k], leaving, leaving.offsets[k]); });
  std::vector<std::int64_t> counts(comm_of(to_).size());
  for (const auto& [rank, begin, end] : halo_->readers())
    counts[rank] = leaving.offsets[end] - leaving.offsets[begin];
  std::vector<std::int64_t> same_counts = counts;
  arrived.columns = comm_of(to_).all_to_all<GlobalIndex>(std::exchange(leaving.columns, {}), counts);
  arrived.values = comm_of(to_).all_to_all<T>(std::exchange(leaving.values, {}), same_counts);
  for (const Offset length : halo_->fetch(lengths.data()))
    arrived.offsets.push_back(arrived.offsets.back() + length);

  GlobalRows<T> rows{HostVector<Offset>(to_.owned() + 1), {}, {}};
  take(lengths.data(), rows.offsets.data() + 1);
  make_room(rows);
  for_each_row(rows.offsets, [&](LocalIndex row) {
    const Offset to = rows.offsets[row], length = rows.offsets[row + 1] - to;
    if (sources_[row] < owned.rows()) return write_row(sources_[row], rows, to);
    const Offset first = arrived.offsets[sources_[row] - owned.rows()];
    std::copy_n(arrived.columns.data() + first, length, rows.columns.data() + to);
    std::copy_n(arrived.values.data() + first, length, rows.values.data() + to);
  });
  arrived = {};
  sort_and_merge(rows);
  return make_matrix(to_, to_, std::move(rows));
}

template <class T>
HostVector<T> Redistribution::move(const Vector<T>& x) const {
  const std::vector<T> given = x.to_host();
  HostVector<T> moved(Offset{to_.owned()} * x.columns());
  for (Offset j = 0; j < x.columns(); ++j)
    take(given.data() + j * from().owned(), moved.data() + j * to_.owned());
  return moved;
}

template <class T>
void Redistribution::move_back(std::span<const T> moved, Vector<T>& x) const {
  for (Offset j = 0; j < x.columns(); ++j) {
    const HostVector<T> column = give_back(moved.data() + j * to_.owned());
    executor_of(x.layout())
        .copy(x.data() + j * x.stride(), column.data(), column.size() * sizeof(T), Direction::to_device);
  }
}

template <class T>
Matrix<T> with_exchange(const Matrix<T>& A, const ExchangeOptions& options) {
  if (comm_of(A.layout()).size() == 1 || options == comm_of(A.layout()).exchange()) return A;
  const Layout rows = with_exchange(A.layout(), options);
  return on_layouts(rows, layout_on(executor_of(rows), comm_of(rows), A.column_layout().owned()), A);
}

#define INSTANTIATE(T)                                                        \
  template Matrix<T> with_exchange(const Matrix<T>&, const ExchangeOptions&); \
  template Matrix<T> Redistribution::move(const Matrix<T>&) const;            \
  template HostVector<T> Redistribution::move(const Vector<T>&) const;        \
  template void Redistribution::move_back(std::span<const T>, Vector<T>&) const;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
