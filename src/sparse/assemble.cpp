#include "sparse/assemble.hpp"

#include <array>
#include <atomic>
#include <numeric>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/page_pool.hpp"
#include "core/parallel.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/sort_row.hpp"

namespace linden {
namespace {

/// GlobalRows for a rank that owns every column.
template <class T>
struct LocalRows {
  HostVector<Offset> offsets;
  HostVector<LocalIndex> columns;
  HostVector<T> values;
};

/// Each thread takes a range of rows and looks only at the batches that reach into it. Threads
/// never write the same row, and a row's entries keep their order.
template <class T>
class RowSorter {
 public:
  RowSorter(const Layout& layout, Triplets<T> triplets)
      : first_(layout.first()),
        rows_(layout.owned()),
        batches_(std::move(triplets)),
        reach_(batches_.size()) {
    for_each_part(static_cast<int>(batches_.size()), [&](int batch) {
      Reach reach;
      for (const Triplet<T>& entry : batches_[batch]) {
        const auto row = static_cast<LocalIndex>(entry.row - first_);
        reach = {std::min(reach.lowest, row), std::max(reach.highest, row)};
      }
      reach_[batch] = reach;
    });
  }

  template <class Rows>
  Rows sort() && {
    Rows rows{count(), {}, {}};
    rows.columns.resize(rows.offsets.back());
    rows.values.resize(rows.offsets.back());
    const std::span<Offset> next = std::span(rows.offsets).subspan(1);
    const std::vector<LocalIndex> cuts = split_rows(next);
    std::vector<std::atomic<std::size_t>> threads_done(batches_.size());
    for_each_range(cuts, [&](int /*part*/, LocalIndex begin, LocalIndex end) {
      for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
        if (!reach_[batch].meets(begin, end)) continue;
        visit(batch, begin, end, [&](LocalIndex row, const Triplet<T>& entry) {
          const Offset k = next[row]++;
          rows.columns[k] = entry.column;
          rows.values[k] = entry.value;
        });
        if (++threads_done[batch] < reach_[batch].ranges_met(cuts)) continue;
        const bool paged = batches_[batch].capacity() * sizeof(Triplet<T>) >= huge_page / 2;
        batches_[batch] = HostVector<Triplet<T>>();
        if (paged) empty_page_pool();  // Or the triplets and the rows would be resident together.
      }
    });
    rows.offsets.pop_back();
    return rows;
  }

 private:
  struct Reach {
    LocalIndex lowest = std::numeric_limits<LocalIndex>::max(), highest = -1;

    bool meets(LocalIndex begin, LocalIndex end) const { return lowest < end && highest >= begin; }
    std::size_t ranges_met(const std::vector<LocalIndex>& cuts) const {
      std::size_t count = 0;
      for (std::size_t k = 1; k < cuts.size(); ++k) count += meets(cuts[k - 1], cuts[k]);
      return count;
    }
  };

  template <class Visit>
  void visit(std::size_t batch, LocalIndex begin, LocalIndex end, const Visit& each) const {
    // In a shuffled file, a branch on each entry would be mispredicted half the time.
    std::array<const Triplet<T>*, 512> mine{};
    for (std::span<const Triplet<T>> rest = batches_[batch]; !rest.empty();) {
      const std::size_t looked_at = std::min(rest.size(), mine.size());
      std::size_t found = 0;
      for (const Triplet<T>& entry : rest.first(looked_at)) {
        mine[found] = &entry;
        found +=
            static_cast<std::uint64_t>(entry.row - first_ - begin) < static_cast<std::uint64_t>(end - begin);
      }
      for (std::size_t k = 0; k < found; ++k) each(static_cast<LocalIndex>(mine[k]->row - first_), *mine[k]);
      rest = rest.subspan(looked_at);
    }
  }

  /// Each row's start, one place late: filling the row moves that to its end, where it belongs.
  HostVector<Offset> count() const {
    HostVector<Offset> offsets = filled<Offset>(rows_ + 2, 0);
    for_each_range(split_rows(std::span(offsets).subspan(1)), [&](int /*part*/, LocalIndex begin,
                                                                  LocalIndex end) {
      for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
        if (reach_[batch].meets(begin, end))
          visit(batch, begin, end, [&](LocalIndex row, const Triplet<T>& /*entry*/) { ++offsets[row + 2]; });
      }
    });
    accumulate_offsets(offsets);
    return offsets;
  }

  GlobalIndex first_;
  LocalIndex rows_;
  Triplets<T> batches_;
  std::vector<Reach> reach_;
};

template <class Rows>
void tidy(Rows& rows) {
  std::atomic<bool> repeats = false;
  for_each_row(rows.offsets, [&](LocalIndex row) {
    const Offset begin = rows.offsets[row], length = rows.offsets[row + 1] - begin;
    auto* columns = rows.columns.data() + begin;
    sort_row(columns, rows.values.data() + begin, length);
    if (std::adjacent_find(columns, columns + length) != columns + length)
      repeats.store(true, std::memory_order_relaxed);
  });
  if (!repeats) return;
  Offset kept = 0, k = 0;
  for (std::size_t row = 1; row < rows.offsets.size(); ++row) {
    for (const Offset first = kept; k < rows.offsets[row]; ++k) {
      if (kept > first && rows.columns[kept - 1] == rows.columns[k]) {
        rows.values[kept - 1] += rows.values[k];
      } else {
        rows.columns[kept] = rows.columns[k];
        rows.values[kept++] = rows.values[k];
      }
    }
    rows.offsets[row] = kept;
  }
  rows.columns.resize(kept);
  rows.values.resize(kept);
}

template <class T>
void send_to_owners(const Layout& layout, Triplets<T>& triplets) {
  const Communicator& comm = comm_of(layout);
  if (comm.size() == 1) return;
  triplets.resize(comm.max(triplets.size()));
  for (HostVector<Triplet<T>>& batch : triplets) {
    std::vector<std::int64_t> counts(comm.size()), next(comm.size());
    for (const Triplet<T>& entry : batch) ++counts[layout.owner(entry.row)];
    std::exclusive_scan(counts.begin(), counts.end(), next.begin(), std::int64_t{0});
    HostVector<Triplet<T>> sorted(batch.size());
    for (const Triplet<T>& entry : batch) sorted[next[layout.owner(entry.row)]++] = entry;
    batch = comm.all_to_all<Triplet<T>>(sorted, counts);
  }
}

template <class Rows, class T>
Rows assemble(const Layout& layout, Triplets<T> triplets) {
  send_to_owners(layout, triplets);
  Rows rows;
  comm_of(layout).together([&] {
    rows = RowSorter<T>(layout, std::move(triplets)).template sort<Rows>();
    tidy(rows);
  });
  return rows;
}

}  // namespace

template <class T>
void sort_and_merge(GlobalRows<T>& rows) {
  tidy(rows);
}

template <class T>
GlobalRows<T> assemble_rows(const Layout& layout, Triplets<T> triplets) {
  return assemble<GlobalRows<T>>(layout, std::move(triplets));
}

template <class T>
Matrix<T> assemble_matrix(const Layout& rows, const Layout& columns, Triplets<T> triplets) {
  if (comm_of(rows).size() > 1) return make_matrix(rows, columns, assemble_rows(rows, std::move(triplets)));
  auto [offsets, indices, values] = assemble<LocalRows<T>>(rows, std::move(triplets));
  Csr<T> owned(Pattern{columns.owned(), std::move(offsets), std::move(indices)}, std::move(values));
  return make_matrix(rows, std::move(owned), empty_block<T>(rows.owned()), empty_halo(columns));
}

template <class T>
void require_finite_sums(const Matrix<T>& A, std::string_view origin) {
  comm_of(A.layout()).together([&] {
    for (const Csr<T>* block : {&data_of(A).owned, &data_of(A).ghost}) {
      parallel_for(block->nonzeros(), [&, values = block->values()](Offset k) {
        if (is_finite(values[k])) return;
        const auto row = std::ranges::upper_bound(block->offsets(), k) - block->offsets().begin();
        fail("{}: repeated entries in row {} add up to infinity", origin, A.layout().first() + row);
      });
    }
  });
}

#define INSTANTIATE(T)                                                   \
  template void require_finite_sums(const Matrix<T>&, std::string_view); \
  template void sort_and_merge(GlobalRows<T>&);                          \
  template GlobalRows<T> assemble_rows(const Layout&, Triplets<T>);      \
  template Matrix<T> assemble_matrix(const Layout&, const Layout&, Triplets<T>);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
