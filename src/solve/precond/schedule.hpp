#pragma once

#include <vector>

#include "core/parallel.hpp"
#include "sparse/csr.hpp"

namespace linden {

/// One side of the diagonal. In the lower, a row depends on earlier rows; in the upper, on later ones.
enum class Half { lower, upper };

/// The positions of a row's entries in one half, without the diagonal.
inline std::pair<Offset, Offset> entries_in(Half half, const Pattern& A, LocalIndex row) {
  const LocalIndex *all = A.indices.data(), *begin = all + A.offsets[row], *end = all + A.offsets[row + 1];
  if (half == Half::lower) return {begin - all, std::lower_bound(begin, end, row) - all};
  return {std::upper_bound(begin, end, row) - all, end - all};
}

/// An order in which to take the rows of a triangle in parallel. Stages follow one another; the
/// tasks of a stage are independent; a task takes its rows one by one.
struct Schedule {
  /// A task for each thread, made of runs of neighbouring rows.
  static Schedule for_threads(const Pattern& A, Half half);
  /// A task for each row.
  static Schedule for_device(const Pattern& A, Half half);

  int stage_count() const { return static_cast<int>(stages.size()) - 1; }

  /// Calls `body(row)` on the host's threads, each row after those that it depends on.
  template <class Body>
  void run(const Body& body) const {
    for (int stage = 0; stage < stage_count(); ++stage) {
      const LocalIndex* mine = tasks.data() + stages[stage];
      for_each_part(stages[stage + 1] - stages[stage], [&](int task) {
        for (LocalIndex k = mine[task]; k < mine[task + 1]; ++k) body(rows[k]);
      });
    }
  }

  HostVector<LocalIndex> rows;
  std::vector<LocalIndex> tasks{0};   ///< Where each task starts in `rows`, then their end.
  std::vector<LocalIndex> stages{0};  ///< Where each stage starts in `tasks`, then their end.
};

/// The rows, colour after colour, so that few of one colour are coupled (none, if the pattern is
/// symmetric). Renumbered so, a matrix has about as many stages as colours.
HostVector<LocalIndex> order_by_colour(const Pattern& A);

}  // namespace linden
