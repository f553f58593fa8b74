#pragma once

#include "sparse/matrix_data.hpp"

namespace linden {

/// A numbering in which neighbours are near each other: new row i is old row `order[i]`. It is
/// breadth first, as Cuthill and McKee's, and keeps each `size` rows together.
HostVector<LocalIndex> locality_order(const Pattern& A, int size);

/// Whether a square block is scattered, and enough like a mesh for `locality_order` to mend that.
bool needs_locality_order(const Pattern& A, std::size_t scalar_bytes);

/// A square matrix with each rank's rows and columns renumbered within the rank: new i is old
/// `order[i]`, and `place` is the inverse. Blocks of `size` come out full. Collective.
template <class T>
Matrix<T> reorder(const Matrix<T>& A, std::span<const LocalIndex> order, std::span<const LocalIndex> place,
                  int size = 1);

}  // namespace linden
