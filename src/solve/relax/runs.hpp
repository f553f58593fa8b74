#pragma once

// The units of a level schedule: runs of consecutive steps of a substitution, which one task takes together.

#include "graph/triangle.hpp"

namespace linden {

struct Runs {
  HostVector<LocalIndex> first_step;  ///< Then the number of steps.
  HostVector<LocalIndex> level;       ///< A run depends only on runs of lower levels.
  HostVector<Offset> work;
};

/// A run for each row.
Runs single_rows(const Pattern& A, Uplo uplo);

/// On a grid the runs are its lines, so threads stream through memory as a plain substitution does.
Runs runs_for_threads(const Pattern& A, Uplo uplo);

}  // namespace linden
