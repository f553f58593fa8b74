#pragma once

// Orderings of a square pattern, each as a `perm`. Fill-reducing ones have files of their own.

#include "graph/pattern.hpp"

namespace linden {

/// The Cuthill-McKee ordering, which is breadth first and so brings neighbours together. It keeps each
/// `block_size` rows together. It serves the cache, for which neither sorting by degree nor the reversal of
/// reverse Cuthill-McKee (RCM) gains anything, so both are left out.
HostVector<LocalIndex> cuthill_mckee(const Pattern& A, int block_size = 1);

/// The most vertices in one level set of a breadth-first search: a cheap estimate of a separator's size.
LocalIndex widest_level_set(const Pattern& A);

/// First-fit colouring in the rows' order. No row has the colour of an earlier row that it has an entry for.
HostVector<LocalIndex> greedy_colouring(const Pattern& A);

/// The rows, colour after colour. A triangular solve then has about as many levels as there are colours.
HostVector<LocalIndex> multicolour_ordering(const Pattern& A);

}  // namespace linden
