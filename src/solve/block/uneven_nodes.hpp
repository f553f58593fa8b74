#pragma once

// Nodes of two or three displacements, from some of which the fixed ones were eliminated. A node's rows are
// consecutive and in order, and are known by having the same columns.

#include "sparse/matrix_data.hpp"

namespace linden {

/// The unknowns of a whole node, if a sample shows that some nodes lack some; otherwise 0. Collective.
template <class T>
int find_uneven_node_size(const Matrix<T>& A);

/// For each row of an owned block, its number once every node has all its `size` unknowns. They increase.
template <class T>
HostVector<LocalIndex> places_in_whole_nodes(const Csr<T>& A, int size);

}  // namespace linden
