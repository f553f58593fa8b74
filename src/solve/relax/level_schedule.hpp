#pragma once

#include <vector>

#include "core/parallel.hpp"
#include "graph/triangle.hpp"
#include "sparse/csr.hpp"

namespace linden {

/// An order in which to take the rows of a triangle in parallel. Stages follow one another; the
/// tasks of a stage are independent; a task takes its rows one by one.
struct LevelSchedule {
  /// A task for each thread, made of runs of neighbouring rows. Each of A's entries stands for a square
  /// block.
  static LevelSchedule for_threads(const Pattern& A, Uplo uplo, int block_size = 1);
  /// A task for each row.
  static LevelSchedule for_device(const Pattern& A, Uplo uplo);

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
  HostVector<LocalIndex> tasks{0};    ///< Where each task starts in `rows`, then their end.
  std::vector<LocalIndex> stages{0};  ///< Where each stage starts in `tasks`, then their end.
};

}  // namespace linden
