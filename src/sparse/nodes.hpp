#pragma once

// Nodes: groups of rows that are coupled to the same other groups. Their blocks need not be dense. The
// answers come from a sample of rows, and are collective.

#include "linden/matrix.hpp"

namespace linden {

/// The consecutive rows that share a node, up to 16. It is 1 if a node would be split between ranks.
template <class T>
int find_node_size(const Matrix<T>& A);

/// If most rows are in nodes of up to 8 consecutive ones, those at the end that are not, such as a
/// reservoir's wells; otherwise 0.
template <class T>
GlobalIndex rows_after_last_node(const Matrix<T>& A);

/// The number of fields, up to 8, if A has all of one field's rows and then all of the next, with the nodes
/// in the same order in each; otherwise 1.
template <class T>
int find_stacked_fields(const Matrix<T>& A);

}  // namespace linden
