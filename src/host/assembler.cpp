#include "host/assembler.hpp"

#include <atomic>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/prefetch.hpp"
#include "sparse/assemble.hpp"

namespace linden::host {
namespace {

void check_pattern(LocalIndex size, std::span<const Offset> offsets, std::span<const LocalIndex> columns) {
  if (size == 0 && offsets.empty() && columns.empty()) return;
  if (offsets.size() != size + std::size_t{1})
    fail("offsets has {} elements, but {} local unknowns need {}", offsets.size(), size, size + 1);
  if (offsets.front() != 0) fail("offsets must start at 0, not {}", offsets.front());
  if (const auto drop = std::is_sorted_until(offsets.begin(), offsets.end()); drop != offsets.end())
    fail("offsets decreases at element {}", drop - offsets.begin());
  if (columns.size() != offsets.back())
    fail("offsets ends at {}, but there are {} columns", offsets.back(), columns.size());
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (columns[k] < 0 || columns[k] >= size)
      fail("columns[{}] is {}, but the local unknowns are 0 to {}", k, columns[k], size - 1);
  }
}

/// One message for each rank that has a count, over consecutive parts of `buffer`.
template <class T>
std::vector<Message> messages(HostVector<T>& buffer, std::span<const std::int64_t> counts) {
  std::vector<Message> list;
  T* next = buffer.data();
  for (int rank = 0; rank < std::ssize(counts); next += counts[rank++]) {
    if (counts[rank] > 0) list.push_back({rank, next, counts[rank] * sizeof(T)});
  }
  return list;
}

/// Zero times a number is zero, unless that is infinite or NaN; this way the loop is vectorised.
template <class T>
bool all_finite(const T* values, Offset count) {
  const auto* parts = reinterpret_cast<const Real<T>*>(values);
  const Offset end = count * (is_complex<T> ? 2 : 1);
  Real<T> zero = 0;
#pragma omp simd reduction(+ : zero) simdlen(8)
  for (Offset k = 0; k < end; ++k) zero += 0 * parts[k];
  return zero == 0;
}

}  // namespace

template <class T>
Assembler<T>::Assembler(const Decomposition& decomposition, const FixedUnknowns& fixed, Assembly assembly,
                        std::span<const Offset> offsets, std::span<const LocalIndex> columns)
    : decomposition_(decomposition),
      assembly_(assembly),
      offsets_(offsets.begin(), offsets.end()),
      kinds_(ranks().layout().owned(), Row::straight) {
  check_on_each_rank(comm_of(ranks().layout()), [&] { check_pattern(ranks().size(), offsets, columns); });
  if (offsets_.empty()) offsets_.push_back(0);
  for (const LocalIndex row : fixed.rows) kinds_[row] = Row::fixed;
  const HostVector<Key> arriving = swap_keys(columns);
  build_pattern(columns, arriving);
  plan_rows(columns);
  plan_arrivals(arriving);
  if (fixed.any) plan_lifting();
}

/// Tells the owners which entries this rank will send them, and learns which it will be sent.
template <class T>
auto Assembler<T>::swap_keys(std::span<const LocalIndex> columns) -> HostVector<Key> {
  if (assembly_ == Assembly::complete) return {};
  const Layout& layout = ranks().layout();
  HostVector<Key> keys;
  std::vector<std::int64_t> counts(comm_of(layout).size());
  for (LocalIndex place = layout.owned(); place < ranks().size(); ++place) {
    const LocalIndex i = ranks().local[place];
    counts[layout.owner(ranks().global[i])] += offsets_[i + 1] - offsets_[i];
    for (Offset k = offsets_[i]; k < offsets_[i + 1]; ++k)
      keys.push_back({ranks().global[i], ranks().global[columns[k]]});
  }
  outgoing_.resize(keys.size());
  sends_ = messages(outgoing_, counts);
  keys = comm_of(layout).template all_to_all<Key>(keys, counts);
  incoming_.resize(keys.size());
  receives_ = messages(incoming_, counts);
  return keys;
}

/// Dirichlet rows and columns keep their entries, as zeros, so blocks and diagonals stay whole.
template <class T>
void Assembler<T>::build_pattern(std::span<const LocalIndex> columns, std::span<const Key> arriving) {
  const Layout& layout = ranks().layout();
  GlobalRows<T> rows{HostVector<Offset>(layout.owned() + 1), {}, {}};
  comm_of(layout).together([&] {
    parallel_for(layout.owned(), [&](LocalIndex row) {
      const LocalIndex i = ranks().local[row];
      rows.offsets[row + 1] = offsets_[i + 1] - offsets_[i] + (kinds_[row] == Row::fixed);
    });
    for (const Key& key : arriving) ++rows.offsets[key.row - layout.first() + 1];
    rows.values = filled(accumulate_offsets(rows.offsets), T(0));
    rows.columns.resize(rows.values.size());
    HostVector<Offset> next(layout.owned());
    for_each_row(rows.offsets, [&](LocalIndex row) {
      const LocalIndex i = ranks().local[row];
      Offset to = rows.offsets[row];
      for (Offset k = offsets_[i]; k < offsets_[i + 1]; ++k) rows.columns[to++] = ranks().global[columns[k]];
      if (kinds_[row] == Row::fixed) rows.columns[to++] = layout.first() + row;
      next[row] = to;
    });
    for (const Key& key : arriving) rows.columns[next[key.row - layout.first()]++] = key.column;
    sort_and_merge(rows);
  });
  const Matrix<T> zeros = make_matrix(layout, layout, std::move(rows));
  owned_.pattern = data_of(zeros).owned.pattern();
  ghost_.pattern = data_of(zeros).ghost.pattern();
  halo_ = data_of(zeros).halo;
}

template <class T>
LocalIndex Assembler<T>::place_in_row(LocalIndex row, GlobalIndex column) const {
  const LocalIndex owned = halo_->layout().owned(), local = halo_->local(column);
  const Pattern& block = local < owned ? *owned_.pattern : *ghost_.pattern;
  const LocalIndex *begin = block.indices.data() + block.offsets[row],
                   *end = block.indices.data() + block.offsets[row + 1];
  const auto place =
      static_cast<LocalIndex>(std::lower_bound(begin, end, local < owned ? local : local - owned) - begin);
  return local < owned ? place : ~place;
}

template <class T>
void Assembler<T>::plan_rows(std::span<const LocalIndex> columns) {
  const Pattern &owned = *owned_.pattern, &ghost = *ghost_.pattern;
  const GlobalIndex first = ranks().layout().first();
  const auto host_columns = [&](LocalIndex row) {
    const LocalIndex i = ranks().local[row];
    return columns.subspan(offsets_[i], offsets_[i + 1] - offsets_[i]);
  };
  first_place_.resize(owned.rows() + 1);
  for_each_row(owned.offsets, [&](LocalIndex row) {
    const std::span<const LocalIndex> given = host_columns(row);
    const bool straight =
        ghost.offsets[row] == ghost.offsets[row + 1] &&
        std::equal(given.begin(), given.end(), owned.indices.begin() + owned.offsets[row],
                   owned.indices.begin() + owned.offsets[row + 1], [&](LocalIndex theirs, LocalIndex ours) {
                     return ranks().global[theirs] == first + ours;
                   });
    if (!straight && kinds_[row] != Row::fixed) kinds_[row] = Row::scattered;
    first_place_[row + 1] = kinds_[row] == Row::scattered ? std::ssize(given) : 0;
  });
  places_.resize(accumulate_offsets(first_place_));
  for_each_row(first_place_, [&](LocalIndex row) {
    for (Offset k = first_place_[row]; k < first_place_[row + 1]; ++k)
      places_[k] = place_in_row(row, ranks().global[host_columns(row)[k - first_place_[row]]]);
  });
}

template <class T>
void Assembler<T>::plan_arrivals(std::span<const Key> arriving) {
  for (Offset k = 0; k < std::ssize(arriving); ++k) {
    const auto row = static_cast<LocalIndex>(arriving[k].row - ranks().layout().first());
    if (kinds_[row] == Row::fixed) continue;
    const LocalIndex place = place_in_row(row, arriving[k].column);
    arrivals_.push_back(
        {k, place >= 0 ? owned_.pattern->offsets[row] + place : ~(ghost_.pattern->offsets[row] + ~place)});
  }
}

template <class T>
void Assembler<T>::plan_lifting() {
  const Layout& layout = ranks().layout();
  const HostVector<Row> ghost_kinds = halo_->fetch(kinds_.data());
  const auto plan = [&](Block& block, const HostVector<Row>& column_kinds) {
    const Pattern& pattern = *block.pattern;
    std::vector<typename SparseRows<T>::Position> positions;
    for (LocalIndex row = 0; row < layout.owned(); ++row) {
      for (Offset k = pattern.offsets[row]; kinds_[row] != Row::fixed && k < pattern.offsets[row + 1]; ++k) {
        if (column_kinds[pattern.indices[k]] != Row::fixed) continue;
        positions.push_back({row, pattern.indices[k]});
        block.lifted.push_back(k);
      }
    }
    block.coupling = SparseRows<T>(executor_of(layout), positions);
  };
  plan(owned_, kinds_);
  plan(ghost_, ghost_kinds);
  exchange_.emplace(halo_);
}

template <class T>
std::shared_ptr<HostVector<T>> Assembler<T>::Block::spare_buffer() {
  for (const std::shared_ptr<HostVector<T>>& buffer : buffers) {
    if (buffer.use_count() == 1) return buffer;
  }
  std::swap(buffers[0], buffers[1]);
  return buffers[0] = std::make_shared<HostVector<T>>(pattern->indices.size());
}

template <class T>
std::span<const T> Assembler<T>::host_row(std::span<const T> values, LocalIndex place) const {
  const LocalIndex i = ranks().local[place];
  return values.subspan(offsets_[i], offsets_[i + 1] - offsets_[i]);
}

template <class T>
std::unique_ptr<InFlight> Assembler<T>::swap_values(std::span<const T> values) {
  T* next = outgoing_.data();
  for (LocalIndex place = ranks().layout().owned(); !outgoing_.empty() && place < ranks().size(); ++place) {
    const std::span<const T> row = host_row(values, place);
    next = std::copy(row.begin(), row.end(), next);
  }
  return comm_of(ranks().layout()).start(sends_, receives_);
}

/// This rank's own part of its rows, in one pass over them. False if a value is not finite.
template <class T>
bool Assembler<T>::fill_rows(std::span<const T> values, T* owned, T* ghost) const {
  constexpr LocalIndex batch = 64;  // Rows that are checked together, while they are in the cache.
  const HostVector<Offset>&starts = owned_.pattern->offsets, &ghost_starts = ghost_.pattern->offsets;
  const auto fill_row = [&](LocalIndex row) {
    const std::span<const T> given = host_row(values, row);
    T* to = owned + starts[row];
    prefetch_ahead(given.data(), given.size());
    prefetch_ahead(to, given.size());
    if (kinds_[row] == Row::straight) {
      std::copy(given.begin(), given.end(), to);
      return;
    }
    T* ghost_to = ghost + ghost_starts[row];
    std::fill(to, owned + starts[row + 1], T(0));
    std::fill(ghost_to, ghost + ghost_starts[row + 1], T(0));
    if (kinds_[row] == Row::fixed) {
      to[place_in_row(row, ranks().layout().first() + row)] = 1;
      return;
    }
    const LocalIndex* place = places_.data() + first_place_[row];
    for (const T value : given) {
      (*place >= 0 ? to[*place] : ghost_to[~*place]) += value;
      ++place;
    }
  };
  std::atomic<bool> finite = true;
  for_each_range(split_rows(starts), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    for (LocalIndex from = begin, to = 0; from < end; from = to) {
      to = end - from > batch ? from + batch : end;
      for (LocalIndex row = from; row < to; ++row) fill_row(row);
      if (!all_finite(owned + starts[from], starts[to] - starts[from])) finite = false;
    }
  });
  return finite && all_finite(ghost, ghost_starts.back());
}

template <class T>
void Assembler<T>::refuse(std::span<const T> values) const {
  const LocalIndex rows_read = assembly_ == Assembly::partial ? ranks().size() : ranks().layout().owned();
  check_on_each_rank(comm_of(ranks().layout()), [&] {
    for (LocalIndex place = 0; place < rows_read; ++place) {
      for (const T& value : host_row(values, place)) {
        if (!is_finite(value))
          fail("values[{}], in local row {}, is not a finite number", &value - values.data(),
               ranks().local[place]);
      }
    }
  });
  fail("the parts of an entry of the matrix add up to more than the scalar can hold");
}

template <class T>
Matrix<T> Assembler<T>::assemble(std::span<const T> values) {
  const Layout& layout = ranks().layout();
  std::shared_ptr<HostVector<T>> owned, ghost;
  check_on_each_rank(comm_of(layout), [&] {
    if (values.size() != offsets_.back())
      fail("there are {} values, but the pattern has {} entries", values.size(), offsets_.back());
    owned = owned_.spare_buffer(), ghost = ghost_.spare_buffer();
  });
  std::unique_ptr<InFlight> parts = swap_values(values);
  bool finite = fill_rows(values, owned->data(), ghost->data());
  parts.reset();
  for (const auto& [from, to] : arrivals_)
    finite &= is_finite((to >= 0 ? (*owned)[to] : (*ghost)[~to]) += incoming_[from]);
  if (!comm_of(layout).all(finite)) refuse(values);

  const auto finish = [&](Block& block, std::shared_ptr<HostVector<T>>& entries) {
    HostVector<T> lifted(block.lifted.size());
    parallel_for(std::ssize(lifted),
                 [&](Offset k) { lifted[k] = std::exchange((*entries)[block.lifted[k]], T(0)); });
    block.coupling.set_values(executor_of(layout), std::move(lifted));
    return Csr<T>(std::move(entries), block.pattern);
  };
  return make_matrix(layout, finish(owned_, owned), finish(ghost_, ghost), halo_);
}

template <class T>
void Assembler<T>::lift(const Vector<T>& x, Vector<T>& b) {
  const Executor& executor = executor_of(b.layout());
  exchange_->begin(x.data());
  owned_.coupling.subtract(executor, x.data(), b.data());
  ghost_.coupling.subtract(executor, exchange_->finish(), b.data());
}

#define INSTANTIATE(T) template class Assembler<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::host
