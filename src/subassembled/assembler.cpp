#include "subassembled/assembler.hpp"

#include <atomic>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/prefetch.hpp"
#include "sparse/assemble.hpp"

namespace linden::subassembled {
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
  for (int rank = 0; rank < std::ssize(counts); ++rank) {
    if (counts[rank] > 0) list.push_back({rank, next, counts[rank] * sizeof(T)});
    next += counts[rank];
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
SubdomainAssembler<T>::SubdomainAssembler(const Decomposition& decomposition, const DirichletUnknowns& fixed,
                                          Assembly assembly, std::span<const Offset> offsets,
                                          std::span<const LocalIndex> columns)
    : decomposition_(decomposition),
      assembly_(assembly),
      offsets_(offsets.begin(), offsets.end()),
      kinds_(data_of(decomposition).layout().owned(), Row::contiguous) {
  check_on_each_rank(comm_of(data_of(decomposition).layout()),
                     [&] { check_pattern(data_of(decomposition).size(), offsets, columns); });
  if (offsets_.empty()) offsets_.push_back(0);
  for (const LocalIndex row : fixed.rows) kinds_[row] = Row::fixed;
  const HostVector<Key> arriving = exchange_keys(columns);
  build_pattern(columns, arriving);
  plan_rows(columns);
  plan_arrivals(arriving);
  if (fixed.any) plan_lifting();
}

/// Tells the owners which entries this rank will send them, and learns which it will be sent.
template <class T>
auto SubdomainAssembler<T>::exchange_keys(std::span<const LocalIndex> columns) -> HostVector<Key> {
  if (assembly_ == Assembly::complete) return {};
  const Layout& layout = decomposition().layout();
  HostVector<Key> keys;
  std::vector<std::int64_t> counts(comm_of(layout).size());
  for (LocalIndex row = layout.owned(); row < decomposition().size(); ++row) {
    const LocalIndex i = decomposition().perm[row];
    counts[layout.owner(decomposition().global[i])] += offsets_[i + 1] - offsets_[i];
    for (Offset k = offsets_[i]; k < offsets_[i + 1]; ++k)
      keys.push_back({decomposition().global[i], decomposition().global[columns[k]]});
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
void SubdomainAssembler<T>::build_pattern(std::span<const LocalIndex> columns,
                                          std::span<const Key> arriving) {
  const Layout& layout = decomposition().layout();
  GlobalRows<T> rows{HostVector<Offset>(layout.owned() + 1), {}, {}};
  comm_of(layout).together([&] {
    parallel_for(layout.owned(), [&](LocalIndex row) {
      const LocalIndex i = decomposition().perm[row];
      rows.offsets[row + 1] = offsets_[i + 1] - offsets_[i] + (kinds_[row] == Row::fixed);
    });
    for (const Key& key : arriving) ++rows.offsets[key.row - layout.first() + 1];
    rows.values = filled(accumulate_offsets(rows.offsets), T(0));
    rows.columns.resize(rows.values.size());
    HostVector<Offset> next(layout.owned());
    for_each_row(rows.offsets, [&](LocalIndex row) {
      const LocalIndex i = decomposition().perm[row];
      Offset to = rows.offsets[row];
      for (Offset k = offsets_[i]; k < offsets_[i + 1]; ++k)
        rows.columns[to++] = decomposition().global[columns[k]];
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
LocalIndex SubdomainAssembler<T>::position_in_row(LocalIndex row, GlobalIndex column) const {
  const LocalIndex owned = halo_->layout().owned(), local = halo_->local(column);
  const Pattern& block = local < owned ? *owned_.pattern : *ghost_.pattern;
  const LocalIndex* begin = block.indices.data() + block.offsets[row];
  const LocalIndex* end = block.indices.data() + block.offsets[row + 1];
  const auto position =
      static_cast<LocalIndex>(std::lower_bound(begin, end, local < owned ? local : local - owned) - begin);
  return local < owned ? position : ~position;
}

template <class T>
void SubdomainAssembler<T>::plan_rows(std::span<const LocalIndex> columns) {
  const Pattern &owned = *owned_.pattern, &ghost = *ghost_.pattern;
  const GlobalIndex first = decomposition().layout().first();
  const auto given_columns = [&](LocalIndex row) {
    const LocalIndex i = decomposition().perm[row];
    return columns.subspan(offsets_[i], offsets_[i + 1] - offsets_[i]);
  };
  first_position_.resize(owned.rows() + 1);
  for_each_row(owned.offsets, [&](LocalIndex row) {
    const std::span<const LocalIndex> given = given_columns(row);
    const bool contiguous =
        ghost.offsets[row] == ghost.offsets[row + 1] &&
        std::equal(given.begin(), given.end(), owned.indices.begin() + owned.offsets[row],
                   owned.indices.begin() + owned.offsets[row + 1], [&](LocalIndex theirs, LocalIndex ours) {
                     return decomposition().global[theirs] == first + ours;
                   });
    if (!contiguous && kinds_[row] != Row::fixed) kinds_[row] = Row::scattered;
    first_position_[row + 1] = kinds_[row] == Row::scattered ? std::ssize(given) : 0;
  });
  positions_.resize(accumulate_offsets(first_position_));
  for_each_row(first_position_, [&](LocalIndex row) {
    for (Offset k = first_position_[row]; k < first_position_[row + 1]; ++k)
      positions_[k] =
          position_in_row(row, decomposition().global[given_columns(row)[k - first_position_[row]]]);
  });
}

template <class T>
void SubdomainAssembler<T>::plan_arrivals(std::span<const Key> arriving) {
  for (Offset k = 0; k < std::ssize(arriving); ++k) {
    const auto row = static_cast<LocalIndex>(arriving[k].row - decomposition().layout().first());
    if (kinds_[row] == Row::fixed) continue;
    const LocalIndex position = position_in_row(row, arriving[k].column);
    arrivals_.push_back({k, position >= 0 ? owned_.pattern->offsets[row] + position
                                          : ~(ghost_.pattern->offsets[row] + ~position)});
  }
}

template <class T>
void SubdomainAssembler<T>::plan_lifting() {
  const Layout& layout = decomposition().layout();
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
std::shared_ptr<HostVector<T>> SubdomainAssembler<T>::Block::spare_buffer() {
  for (const std::shared_ptr<HostVector<T>>& buffer : buffers) {
    if (buffer.use_count() == 1) return buffer;
  }
  std::swap(buffers[0], buffers[1]);
  buffers[0] = std::make_shared<HostVector<T>>(pattern->indices.size());
  return buffers[0];
}

template <class T>
std::span<const T> SubdomainAssembler<T>::given_row(std::span<const T> values, LocalIndex row) const {
  const LocalIndex i = decomposition().perm[row];
  return values.subspan(offsets_[i], offsets_[i + 1] - offsets_[i]);
}

template <class T>
std::unique_ptr<InFlight> SubdomainAssembler<T>::exchange_values(std::span<const T> values) {
  T* next = outgoing_.data();
  for (LocalIndex row = decomposition().layout().owned(); !outgoing_.empty() && row < decomposition().size();
       ++row) {
    const std::span<const T> given = given_row(values, row);
    next = std::copy(given.begin(), given.end(), next);
  }
  return comm_of(decomposition().layout()).start(sends_, receives_);
}

/// This rank's own part of its rows, in one pass over them. False if a value is not finite.
template <class T>
bool SubdomainAssembler<T>::fill_rows(std::span<const T> values, T* owned, T* ghost) const {
  constexpr LocalIndex batch = 64;  // Rows that are checked together, while they are in the cache.
  const HostVector<Offset>& starts = owned_.pattern->offsets;
  const HostVector<Offset>& ghost_starts = ghost_.pattern->offsets;
  const auto fill_row = [&](LocalIndex row) {
    const std::span<const T> given = given_row(values, row);
    T* to = owned + starts[row];
    prefetch_ahead(given.data(), given.size());
    prefetch_ahead(to, given.size());
    if (kinds_[row] == Row::contiguous) {
      std::copy(given.begin(), given.end(), to);
      return;
    }
    T* ghost_to = ghost + ghost_starts[row];
    std::fill(to, owned + starts[row + 1], T(0));
    std::fill(ghost_to, ghost + ghost_starts[row + 1], T(0));
    if (kinds_[row] == Row::fixed) {
      to[position_in_row(row, decomposition().layout().first() + row)] = 1;
      return;
    }
    const LocalIndex* position = positions_.data() + first_position_[row];
    for (const T value : given) {
      T& entry = *position >= 0 ? to[*position] : ghost_to[~*position];
      entry += value;
      ++position;
    }
  };
  std::atomic<bool> finite = true;
  for_each_range(split_rows(starts), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    for (LocalIndex from = begin; from < end;) {
      const LocalIndex to = from + std::min(batch, end - from);
      for (LocalIndex row = from; row < to; ++row) fill_row(row);
      if (!all_finite(owned + starts[from], starts[to] - starts[from])) finite = false;
      from = to;
    }
  });
  return finite && all_finite(ghost, ghost_starts.back());
}

template <class T>
void SubdomainAssembler<T>::refuse(std::span<const T> values) const {
  const LocalIndex rows_read =
      assembly_ == Assembly::partial ? decomposition().size() : decomposition().layout().owned();
  check_on_each_rank(comm_of(decomposition().layout()), [&] {
    for (LocalIndex row = 0; row < rows_read; ++row) {
      for (const T& value : given_row(values, row)) {
        if (!is_finite(value))
          fail("values[{}], in local row {}, is not a finite number", &value - values.data(),
               decomposition().perm[row]);
      }
    }
  });
  fail("the parts of an entry of the matrix add up to more than the scalar can hold");
}

template <class T>
Matrix<T> SubdomainAssembler<T>::assemble(std::span<const T> values) {
  const Layout& layout = decomposition().layout();
  std::shared_ptr<HostVector<T>> owned, ghost;
  check_on_each_rank(comm_of(layout), [&] {
    if (values.size() != offsets_.back())
      fail("there are {} values, but the pattern has {} entries", values.size(), offsets_.back());
    owned = owned_.spare_buffer();
    ghost = ghost_.spare_buffer();
  });
  std::unique_ptr<InFlight> parts = exchange_values(values);
  bool finite = fill_rows(values, owned->data(), ghost->data());
  parts.reset();
  for (const auto& [from, to] : arrivals_) {
    T& entry = to >= 0 ? (*owned)[to] : (*ghost)[~to];
    entry += incoming_[from];
    finite &= is_finite(entry);
  }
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
void SubdomainAssembler<T>::lift(const Vector<T>& x, Vector<T>& b) {
  const Executor& executor = executor_of(b.layout());
  exchange_->begin(x.data());
  owned_.coupling.subtract(executor, x.data(), b.data());
  ghost_.coupling.subtract(executor, exchange_->finish(), b.data());
}

#define INSTANTIATE(T) template class SubdomainAssembler<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::subassembled
