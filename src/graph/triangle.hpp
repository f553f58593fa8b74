#pragma once

// A triangle of a square pattern as a graph of dependencies: row i needs each row j with an entry (i, j).

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "graph/pattern.hpp"

namespace linden {

/// One side of the diagonal. In the lower, a row depends on earlier rows; in the upper, on later ones.
enum class Uplo { lower, upper };

/// The positions of a row's entries in one half, without the diagonal.
inline std::pair<Offset, Offset> entries_in(Uplo uplo, const Pattern& A, LocalIndex row) {
  const LocalIndex *all = A.indices.data(), *begin = all + A.offsets[row], *end = all + A.offsets[row + 1];
  if (uplo == Uplo::lower) return {begin - all, std::lower_bound(begin, end, row) - all};
  return {std::upper_bound(begin, end, row) - all, end - all};
}

/// The row that a plain substitution takes at `step`; and so also the step at which it takes a row.
inline LocalIndex row_at(Uplo uplo, LocalIndex rows, LocalIndex step) {
  return uplo == Uplo::lower ? step : rows - 1 - step;
}

/// Whether there are enough threads and entries for `visit_in_dependency_order` to beat one serial pass.
bool finds_wavefronts(const Pattern& A);

/// Gives every row to `visit` once, after the rows that it depends on. A call takes its rows in their order.
/// On many threads, calls for rows that do not depend on each other are made at once.
void visit_in_dependency_order(const Pattern& A, Uplo uplo,
                               const std::function<void(std::span<const LocalIndex> rows)>& visit);

}  // namespace linden
