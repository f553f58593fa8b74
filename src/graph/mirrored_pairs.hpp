#pragma once

#include <algorithm>
#include <atomic>

#include "core/parallel.hpp"
#include "graph/pattern.hpp"

namespace linden {

/// The entries (i, j) and (j, i) of a square pattern, for i ≥ j.
struct MirroredPair {
  LocalIndex i, j;
  Offset lower, upper;  ///< Their positions; -1 for one that is not stored.
};

/// The threads that `all_mirrored_pairs` uses. Each looks at every later row, which limits their number.
inline int parts_for_mirrored_pairs(const Pattern& A) {
  const Offset entries = A.offsets.back();
  return static_cast<int>(std::min<Offset>(parts_for(entries), 1 + entries / (A.rows() + 1)));
}

/// Whether `holds(part, pair)` for every pair with a stored entry. A thread takes each range of j. Going down
/// the rows of the lower triangle meets the entries of each row of the upper one in order, with no search.
template <class Predicate>
bool all_mirrored_pairs(const Pattern& A, const Predicate& holds) {
  std::atomic<bool> failed = false;
  const auto position_of = [&](LocalIndex row, LocalIndex column) {
    return std::ranges::lower_bound(A.row(row), column) - A.row(row).begin() + A.offsets[row];
  };
  HostVector<Offset> next(A.rows()), upper_offsets(A.rows() + 1);
  parallel_for(A.rows(), [&](LocalIndex j) {
    next[j] = position_of(j, j);
    upper_offsets[j + 1] = A.offsets[j + 1] - next[j];
  });
  accumulate_offsets(upper_offsets);
  for_each_range(split_rows(upper_offsets, parts_for_mirrored_pairs(A)), [&](int part, LocalIndex first,
                                                                             LocalIndex last) {
    bool ok = true;
    const auto pass_unpaired = [&](LocalIndex j, LocalIndex column) {
      for (Offset& k = next[j]; k < A.offsets[j + 1] && A.indices[k] < column; ++k)
        ok = ok && holds(part, MirroredPair{A.indices[k], j, -1, k});
    };
    for (LocalIndex i = first; i < A.rows() && ok && !failed.load(std::memory_order_relaxed); ++i) {
      const Offset end = A.offsets[i + 1];
      Offset k = A.offsets[i];
      if (k < end && A.indices[k] < first) k = position_of(i, first);
      for (; k < end && A.indices[k] < std::min(last, i + 1); ++k) {
        const LocalIndex j = A.indices[k];
        pass_unpaired(j, i);
        const bool paired = next[j] < A.offsets[j + 1] && A.indices[next[j]] == i;
        ok = ok && holds(part, MirroredPair{i, j, k, paired ? next[j]++ : -1});
      }
    }
    for (LocalIndex j = first; j < last && ok && !failed.load(std::memory_order_relaxed); ++j)
      pass_unpaired(j, A.rows());
    if (!ok) failed = true;
  });
  return !failed;
}

}  // namespace linden
