#include "sparse/redistribution.hpp"

#include <numeric>

#include "comm/exchange.hpp"
#include "comm/where.hpp"
#include "sparse/assemble.hpp"

namespace linden {
namespace {

std::shared_ptr<const Halo> arrivals(const Layout& from, std::span<const GlobalIndex> origins) {
  std::vector<GlobalIndex> foreign;
  std::ranges::copy_if(origins, std::back_inserter(foreign),
                       [&](GlobalIndex row) { return !from.owns(row); });
  return make_halo(from, std::move(foreign));
}

/// How many entries each neighbour's rows have.
std::vector<Parcel> entries_of(const std::vector<Halo::Neighbour>& neighbours,
                               std::span<const Offset> offsets) {
  std::vector<Parcel> parcels;
  parcels.reserve(neighbours.size());
  for (const auto& [rank, begin, end] : neighbours) parcels.push_back({rank, offsets[end] - offsets[begin]});
  return parcels;
}

/// Sizes the entries of rows whose lengths stand in `offsets`.
template <class T>
void allocate_entries(const Communicator& comm, GlobalRows<T>& rows) {
  const Offset count = accumulate_offsets(rows.offsets);
  comm.together([&] {
    rows.columns.resize(count);
    rows.values.resize(count);
  });
}

}  // namespace

HostVector<GlobalIndex> owned_numbers(const Layout& layout) {
  HostVector<GlobalIndex> numbers(layout.owned());
  parallel_for(layout.owned(), [&](LocalIndex row) { numbers[row] = layout.first() + row; });
  return numbers;
}

Redistribution::Redistribution(const Layout& from, std::span<const GlobalIndex> origins)
    : halo_(arrivals(from, origins)),
      to_(layout_on(executor_of(from), comm_of(from), static_cast<LocalIndex>(origins.size()))),
      sources_(origins.size()) {
  parallel_for(to_.owned(), [&](LocalIndex row) { sources_[row] = halo_->local(origins[row]); });
}

Redistribution Redistribution::to_ranks(const Layout& from, std::span<const int> ranks,
                                        std::span<const LocalIndex> perm) {
  std::vector<std::int64_t> counts(comm_of(from).size()), next(counts.size());
  for (const int rank : ranks) ++counts[rank];
  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), std::int64_t{0});
  HostVector<GlobalIndex> sorted(ranks.size());
  for (LocalIndex i = 0; i < from.owned(); ++i) {
    const LocalIndex row = perm.empty() ? i : perm[i];
    sorted[next[ranks[row]]++] = from.first() + row;
  }
  return {from, comm_of(from).all_to_all<GlobalIndex>(sorted, counts)};
}

template <class X>
HostVector<X> Redistribution::scatter(const X* new_rows, X absent) const {
  HostVector<X> old_rows = filled(halo_->extent(), absent);
  parallel_for(to_.owned(), [&](LocalIndex row) { old_rows[sources_[row]] = new_rows[row]; });
  halo_->scatter_reverse(old_rows, [](X& mine, X theirs) { mine = theirs; });
  old_rows.resize(from().owned());
  return old_rows;
}

HostVector<GlobalIndex> Redistribution::new_numbers() const {
  return scatter<GlobalIndex>(owned_numbers(to_).data(), -1);
}

template <class T>
GlobalRows<T> Redistribution::gather_rows(const Matrix<T>& A, std::span<const GlobalIndex> columns,
                                          Zeros zeros) const {
  const MatrixData<T>& data = data_of(A);
  const Communicator& comm = comm_of(to_);
  const HostVector<GlobalIndex> ghost_columns = data.halo->fetch(columns.data());
  const auto for_each_entry = [&](LocalIndex row, const auto& visit) {
    for (const auto& [block, numbers] :
         {std::pair{&data.owned, columns.data()}, {&data.ghost, ghost_columns.data()}}) {
      for (Offset k = block->begin(row); k < block->end(row); ++k) {
        const GlobalIndex column = numbers[block->index(k)];
        if (column >= 0 && (zeros == Zeros::keep || block->value(k) != T(0))) visit(column, block->value(k));
      }
    }
  };
  const auto length = [&](LocalIndex row) {
    Offset count = 0;
    for_each_entry(row, [&](GlobalIndex, T) { ++count; });
    return count;
  };
  const auto write_row = [&](LocalIndex row, GlobalRows<T>& rows, Offset position) {
    for_each_entry(row, [&](GlobalIndex column, T value) {
      rows.columns[position] = column;
      rows.values[position++] = value;
    });
  };

  // Rows that change rank are packed, reader after reader, and sent.
  GlobalRows<T> leaving, arrived;
  for (const LocalIndex row : halo_->shared()) leaving.offsets.push_back(length(row));
  arrived.offsets.resize(halo_->size() + 1);
  halo_->start(leaving.offsets.data() + 1, arrived.offsets.data() + 1, sizeof(Offset)).reset();
  accumulate_offsets(arrived.offsets);
  allocate_entries(comm, leaving);
  for_each_row(leaving.offsets,
               [&](LocalIndex k) { write_row(halo_->shared()[k], leaving, leaving.offsets[k]); });
  const std::vector<Parcel> sent = entries_of(halo_->readers(), leaving.offsets);
  const std::vector<Parcel> received = entries_of(halo_->owners(), arrived.offsets);
  arrived.columns = comm.deliver<GlobalIndex>(std::exchange(leaving.columns, {}), sent, received);
  arrived.values = comm.deliver<T>(std::exchange(leaving.values, {}), sent, received);

  const LocalIndex kept = from().owned();
  GlobalRows<T> rows{HostVector<Offset>(to_.owned() + 1), {}, {}};
  parallel_for(to_.owned(), [&](LocalIndex row) {
    const LocalIndex source = sources_[row];
    rows.offsets[row + 1] =
        source < kept ? length(source) : arrived.offsets[source - kept + 1] - arrived.offsets[source - kept];
  });
  allocate_entries(comm, rows);
  for_each_row(rows.offsets, [&](LocalIndex row) {
    const Offset position = rows.offsets[row], count = rows.offsets[row + 1] - position;
    if (sources_[row] < kept) return write_row(sources_[row], rows, position);
    const Offset first = arrived.offsets[sources_[row] - kept];
    std::copy_n(arrived.columns.data() + first, count, rows.columns.data() + position);
    std::copy_n(arrived.values.data() + first, count, rows.values.data() + position);
  });
  arrived = {};
  sort_and_merge(rows);
  return rows;
}

template <class T>
Matrix<T> Redistribution::as_matrix() const {
  GlobalRows<T> rows{HostVector<Offset>(to_.owned() + 1), HostVector<GlobalIndex>(to_.owned()),
                     filled(to_.owned(), T(1))};
  std::iota(rows.offsets.begin(), rows.offsets.end(), 0);
  std::ranges::transform(sources_, rows.columns.begin(), [&](LocalIndex row) { return halo_->global(row); });
  return make_matrix(to_, from(), std::move(rows));
}

template <class T>
Vector<T> Redistribution::move(const Vector<T>& x, const Layout& layout) const {
  const std::vector<T> given = x.to_host();
  Vector<T> moved = Vector<T>::unset(layout, x.columns());
  for (Offset j = 0; j < x.columns(); ++j) {
    const HostVector<T> column = gather(given.data() + j * from().owned());
    executor_of(layout).copy(moved.data() + j * moved.stride(), column.data(), column.size() * sizeof(T),
                             Direction::to_device);
  }
  return moved;
}

template <class T>
void Redistribution::move_back(const Vector<T>& moved, Vector<T>& x) const {
  const std::vector<T> given = moved.to_host();
  for (Offset j = 0; j < x.columns(); ++j) {
    const HostVector<T> column = scatter(given.data() + j * to_.owned(), T(0));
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

#define INSTANTIATE(T)                                                                                      \
  template Matrix<T> with_exchange(const Matrix<T>&, const ExchangeOptions&);                               \
  template GlobalRows<T> Redistribution::gather_rows(const Matrix<T>&, std::span<const GlobalIndex>, Zeros) \
      const;                                                                                                \
  template Matrix<T> Redistribution::as_matrix() const;                                                     \
  template Vector<T> Redistribution::move(const Vector<T>&, const Layout&) const;                           \
  template void Redistribution::move_back(const Vector<T>&, Vector<T>&) const;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
