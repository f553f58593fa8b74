#pragma once

// A border is a few rows, with their columns, that are unlike the rest, which is the core: a multiplier for a
// mean value, the master node of a rigid link, or the wells of a reservoir. Every function is collective.

#include <optional>

#include "solve/interface/system_data.hpp"
#include "sparse/redistribution.hpp"

namespace linden {

/// A border with more rows than this is not worth an application of the core's preconditioner for each.
inline constexpr GlobalIndex most_eliminated_rows = 16;

/// This rank's rows that are dense, have dense columns, or follow the last whole cell, in increasing order.
/// Nothing if no rank has any, or they are too many. For most matrices, their properties and a sample show
/// that.
template <class T>
std::optional<IndexSet> find_border(const Matrix<T>& A, const MatrixProperties& properties);

/// Some of each rank's rows, in their order, with the ranks' ends moved so that no node is split.
Redistribution with_whole_nodes(const Layout& layout, const IndexSet& rows);

/// The same for the rows that are not in the border.
Redistribution core_rows(const Layout& layout, const IndexSet& border);

/// The system on those rows, with the matrix to precondition with as its A.
template <class T>
LinearSystem<T> core_system(const LinearSystem<T>& system, const Redistribution& rows);

}  // namespace linden
