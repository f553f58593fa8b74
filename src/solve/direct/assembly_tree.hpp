#pragma once

#include "solve/direct/schedule.hpp"
#include "solve/direct/supernodes.hpp"

namespace linden::direct {

/// All that a multifrontal factorization and its solves need to know of a pattern. Rows and columns are named
/// by their step in `perm`. A front's local indices count its supernode's columns and then its boundary.
struct AssemblyTree {
  /// `graph` is that of A + Aᵀ. If `symmetric`, only one triangle of A will be read.
  AssemblyTree(const Pattern& A, const Graph& graph, Supernodes supernodes, bool symmetric);

  LocalIndex rows() const { return static_cast<LocalIndex>(perm.size()); }

  HostVector<LocalIndex> perm;
  HostVector<Supernode> nodes;
  Pattern children;
  std::vector<Task> tasks;

  /// An entry of A, with its place in a front.
  struct Entry {
    Offset source;
    LocalIndex row, column;
  };
  HostVector<Offset> entry_offsets;  ///< By supernode.
  HostVector<Entry> entries;

  HostVector<Offset> boundary_offsets;  ///< By supernode, for the next two.
  HostVector<LocalIndex> in_parent;  ///< Each boundary row's local index in the parent's front; increasing.
  /// Where a solve keeps each boundary row. A row that a later task eliminates has a ghost copy for this
  /// task, numbered from `rows()` on, so that tasks never write to the same place.
  HostVector<LocalIndex> boundary;
  std::vector<LocalIndex> ghost_offsets;  ///< By task.
  HostVector<LocalIndex> ghost_sources;   ///< Where the parent task keeps each ghost's row.
};

}  // namespace linden::direct
