#include "solve/direct/assembly_tree.hpp"

#include "core/parallel.hpp"
#include "graph/lookahead.hpp"

namespace linden::direct {
namespace {

constexpr LocalIndex none = -1;

// Row i is in the boundary of every supernode on the paths from its earlier neighbours up to its own. Taking
// the rows in order leaves each boundary sorted.
void find_boundaries(AssemblyTree& tree, const Graph& graph, std::span<const LocalIndex> iperm,
                     std::span<const LocalIndex> node_of) {
  const HostVector<Supernode>& nodes = tree.nodes;
  tree.boundary_offsets.resize(nodes.size() + 1);
  for (std::size_t s = 0; s < nodes.size(); ++s) tree.boundary_offsets[s + 1] = nodes[s].boundary;
  tree.boundary.resize(accumulate_offsets(tree.boundary_offsets));
  tree.in_parent.resize(tree.boundary.size());
  HostVector<LocalIndex> last_row(nodes.size(), none), found(nodes.size(), 0);
  for (LocalIndex i = 0; i < tree.rows(); ++i) {
    prefetch_neighbours(graph, tree.perm, iperm, i);
    const LocalIndex own = node_of[i];
    const auto local_index = [&](LocalIndex s) {
      return s == own ? i - nodes[s].first : nodes[s].columns + found[s] - (last_row[s] == i ? 1 : 0);
    };
    for (const LocalIndex neighbour : graph.neighbours(tree.perm[i])) {
      if (iperm[neighbour] > i) continue;
      for (LocalIndex s = node_of[iperm[neighbour]]; s != own && last_row[s] != i; s = nodes[s].parent) {
        const Offset at = tree.boundary_offsets[s] + found[s]++;
        last_row[s] = i;
        tree.boundary[at] = i;
        tree.in_parent[at] = local_index(nodes[s].parent);
      }
    }
  }
}

/// An entry belongs to the front that eliminates its row or its column, whichever is earlier.
void place_entries(AssemblyTree& tree, const Pattern& A, std::span<const LocalIndex> iperm,
                   std::span<const LocalIndex> node_of, bool symmetric) {
  const auto for_each_entry = [&](const auto& visit) {
    for (LocalIndex i = 0; i < A.rows(); ++i) {
      for (Offset k = A.offsets[i]; k < A.offsets[i + 1]; ++k) {
        const LocalIndex row = iperm[i], column = iperm[A.indices[k]];
        if (!symmetric || row >= column)
          visit(node_of[std::min(row, column)], AssemblyTree::Entry{k, row, column});
      }
    }
  };
  tree.entry_offsets.assign(tree.nodes.size() + 1, 0);
  for_each_entry([&](LocalIndex s, const auto& /*entry*/) { ++tree.entry_offsets[s + 1]; });
  tree.entries.resize(accumulate_offsets(tree.entry_offsets));
  HostVector<Offset> next = tree.entry_offsets;
  for_each_entry([&](LocalIndex s, const auto& entry) { tree.entries[next[s]++] = entry; });
}

/// Gives the entries' rows and columns their numbers within their fronts.
void localize_entries(AssemblyTree& tree) {
  HostVector<LocalIndex> local(tree.rows());
  for (std::size_t s = 0; s < tree.nodes.size(); ++s) {
    const Supernode& node = tree.nodes[s];
    for (LocalIndex k = 0; k < node.columns; ++k) local[node.first + k] = k;
    for (LocalIndex k = 0; k < node.boundary; ++k)
      local[tree.boundary[tree.boundary_offsets[s] + k]] = node.columns + k;
    for (Offset k = tree.entry_offsets[s]; k < tree.entry_offsets[s + 1]; ++k) {
      tree.entries[k].row = local[tree.entries[k].row];
      tree.entries[k].column = local[tree.entries[k].column];
    }
  }
}

void number_ghosts(AssemblyTree& tree) {
  HostVector<LocalIndex> ghost_of(tree.rows(), none);
  tree.ghost_offsets.assign(1, 0);
  for (const Task& task : tree.tasks) {
    const LocalIndex end = tree.nodes[task.end - 1].end(), first_ghost = tree.ghost_offsets.back();
    const auto place = [&](LocalIndex row) {
      if (row < end) return row;
      if (ghost_of[row] < first_ghost) {
        ghost_of[row] = static_cast<LocalIndex>(tree.ghost_sources.size());
        tree.ghost_sources.push_back(row);
      }
      return tree.rows() + ghost_of[row];
    };
    for (Offset k = tree.boundary_offsets[task.begin]; k < tree.boundary_offsets[task.end]; ++k)
      tree.boundary[k] = place(tree.boundary[k]);
    for (const LocalIndex child : task.children) {
      for (LocalIndex g = tree.ghost_offsets[child]; g < tree.ghost_offsets[child + 1]; ++g)
        tree.ghost_sources[g] = place(tree.ghost_sources[g]);
    }
    tree.ghost_offsets.push_back(static_cast<LocalIndex>(tree.ghost_sources.size()));
  }
}

}  // namespace

AssemblyTree::AssemblyTree(const Pattern& A, const Graph& graph, Supernodes supernodes, bool symmetric)
    : perm(std::move(supernodes.perm)),
      nodes(std::move(supernodes.nodes)),
      children(children_of(nodes)),
      tasks(cut_into_tasks(nodes, children)) {
  const HostVector<LocalIndex> iperm = invert(perm);
  HostVector<LocalIndex> node_of(rows());
  for (LocalIndex s = 0; s < std::ssize(nodes); ++s)
    std::fill_n(&node_of[nodes[s].first], nodes[s].columns, s);
  // Each is serial, and neither needs the other.
  const int parts = std::min(parts_for(A.offsets.back() / 8), 2);
  for_each_part(parts, [&](int part) {
    if (part == 0) find_boundaries(*this, graph, iperm, node_of);
    if (part == parts - 1) place_entries(*this, A, iperm, node_of, symmetric);
  });
  localize_entries(*this);
  number_ghosts(*this);
}

}  // namespace linden::direct
