#include "graph/triangle.hpp"

#include <array>
#include <atomic>
#include <vector>

#include "core/parallel.hpp"

namespace linden {
namespace {

using Visit = std::function<void(std::span<const LocalIndex>)>;

/// Finding the wavefronts takes several passes over the entries, with atomic operations.
constexpr int least_threads_for_wavefronts = 16;
/// Rows of a wavefront that are worth a thread; each costs some cache misses.
constexpr LocalIndex least_rows_per_part = 64;

/// Visits the rows that are `wanted` on one thread, in the order of a plain substitution.
template <class Wanted>
void visit_in_turn(LocalIndex rows, Uplo uplo, const Wanted& wanted, const Visit& visit) {
  std::array<LocalIndex, 1024> batch;
  std::size_t size = 0;
  for (LocalIndex step = 0; step < rows; ++step) {
    const LocalIndex row = row_at(uplo, rows, step);
    if (wanted(row)) batch[size++] = row;
    if (size == batch.size()) visit({batch.data(), std::exchange(size, 0)});
  }
  visit({batch.data(), size});
}

/// Kahn's topological sort, a wavefront at a time: the rows that wait for no other.
class Wavefronts {
 public:
  Wavefronts(const Pattern& A, Uplo uplo) : waiting_for_(A.rows()), queue_(A.rows()) {
    const auto for_each_dependency = [&](const auto& body) {
      for_each_row(A.offsets, [&](LocalIndex row) {
        const auto [begin, end] = entries_in(uplo, A, row);
        for (Offset k = begin; k < end; ++k) body(row, A.indices[k]);
        waiting_for_[row] = static_cast<LocalIndex>(end - begin);
      });
    };
    // Row j's count is kept two places on, so that filling moves each offset to where it belongs.
    offsets_ = filled<Offset>(Offset{A.rows()} + 2, 0);
    for_each_dependency([&](LocalIndex /*row*/, LocalIndex j) { ++std::atomic_ref(offsets_[j + 2]); });
    dependents_.resize(accumulate_offsets(offsets_));
    for_each_dependency(
        [&](LocalIndex row, LocalIndex j) { dependents_[std::atomic_ref(offsets_[j + 1])++] = row; });

    for_each_range(split_rows(A.offsets), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
      std::vector<LocalIndex> ready;
      for (LocalIndex row = begin; row < end; ++row) {
        if (waiting_for_[row] == 0) ready.push_back(row);
      }
      enqueue(ready);
    });
  }

  bool is_done() const { return head_ == std::ssize(queue_); }
  bool is_visited(LocalIndex row) const { return waiting_for_[row] == visited; }

  void visit_next(const Visit& visit) {
    const std::span<const LocalIndex> front(queue_.data() + head_, tail_ - head_);
    head_ = tail_;
    const Offset parts = std::clamp<Offset>(std::ssize(front) / least_rows_per_part, 1, thread_count());
    for_each_part(static_cast<int>(parts), [&](int part) {
      const Offset begin = std::ssize(front) * part / parts, end = std::ssize(front) * (part + 1) / parts;
      const std::span<const LocalIndex> rows = front.subspan(begin, end - begin);
      visit(rows);
      std::vector<LocalIndex> ready;
      for (const LocalIndex row : rows) {
        waiting_for_[row] = visited;
        for (Offset k = offsets_[row]; k < offsets_[row + 1]; ++k) {
          if (--std::atomic_ref(waiting_for_[dependents_[k]]) == 0) ready.push_back(dependents_[k]);
        }
      }
      enqueue(ready);
    });
  }

 private:
  static constexpr LocalIndex visited = -1;

  void enqueue(const std::vector<LocalIndex>& rows) {
    std::ranges::copy(rows, queue_.begin() + tail_.fetch_add(static_cast<LocalIndex>(rows.size())));
  }

  HostVector<Offset> offsets_;
  HostVector<LocalIndex> dependents_;   ///< The transposed triangle, with each row in no order.
  HostVector<LocalIndex> waiting_for_;  ///< How many of each row's dependencies are still to be visited.
  HostVector<LocalIndex> queue_;
  LocalIndex head_ = 0;
  std::atomic<LocalIndex> tail_ = 0;
};

}  // namespace

bool finds_wavefronts(const Pattern& A) {
  return parts_for(A.offsets.back()) >= least_threads_for_wavefronts;
}

void visit_in_dependency_order(const Pattern& A, Uplo uplo, const Visit& visit) {
  const LocalIndex rows = A.rows();
  if (!finds_wavefronts(A)) return visit_in_turn(rows, uplo, [](LocalIndex /*row*/) { return true; }, visit);

  // More wavefronts than this are on average too narrow to repay their cost, as those of a chain are.
  const LocalIndex most_wavefronts = rows / (4 * least_rows_per_part);
  Wavefronts wavefronts(A, uplo);
  for (LocalIndex count = 0; count < most_wavefronts && !wavefronts.is_done(); ++count)
    wavefronts.visit_next(visit);
  if (wavefronts.is_done()) return;
  visit_in_turn(rows, uplo, [&](LocalIndex row) { return !wavefronts.is_visited(row); }, visit);
}

}  // namespace linden
