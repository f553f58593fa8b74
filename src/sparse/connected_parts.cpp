#include "sparse/connected_parts.hpp"

#include <atomic>
#include <limits>
#include <numeric>

#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "graph/weak_components.hpp"

namespace linden {
namespace {

/// Union-find, in which a root is its set's least member and each member knows its potential above its
/// parent.
class Forest {
 public:
  /// Of single members, with potentials.
  explicit Forest(LocalIndex size) : parent_(identity_permutation(size)), rise_(filled(size, 0.0)) {}
  /// Of finished sets, without potentials.
  explicit Forest(HostVector<LocalIndex> roots) : parent_(std::move(roots)) {}

  /// By path halving.
  LocalIndex root(LocalIndex node) {
    while (parent_[node] != node) {
      const LocalIndex up = parent_[node];
      if (parent_[up] == up) return up;
      if (!rise_.empty()) rise_[node] += rise_[up];
      node = parent_[node] = parent_[up];
    }
    return node;
  }

  /// The same with no change to the forest, so that threads may share it.
  LocalIndex shared_root(LocalIndex node) const {
    while (parent_[node] != node) node = parent_[node];
    return node;
  }

  bool has_potentials() const { return !rise_.empty(); }
  /// Above its root.
  double potential(LocalIndex node) const {
    double sum = 0;
    for (; !rise_.empty() && parent_[node] != node; node = parent_[node]) sum += rise_[node];
    return sum;
  }

  /// `to`, which is in another set, is to lie `rise` above `from`.
  void join(LocalIndex from, LocalIndex to, double rise) {
    const LocalIndex a = root(from), b = root(to);
    const double b_over_a = potential(from) + rise - potential(to);
    parent_[std::max(a, b)] = std::min(a, b);
    rise_[std::max(a, b)] = b > a ? b_over_a : -b_over_a;
  }

 private:
  HostVector<LocalIndex> parent_;
  HostVector<double> rise_;
};

struct Mark {
  GlobalIndex label;
  double potential;
};
constexpr GlobalIndex no_label = std::numeric_limits<GlobalIndex>::max();

/// Gives each root the least label of the sets that it is joined to on any rank, with a potential to match.
void spread_least(Forest& forest, const Halo& halo, HostVector<Mark>& of_roots) {
  const Communicator& comm = comm_of(halo.layout());
  if (comm.size() == 1) return;
  std::vector<LocalIndex> border(halo.shared().begin(), halo.shared().end());
  for (LocalIndex ghost = halo.layout().owned(); ghost < halo.extent(); ++ghost) border.push_back(ghost);
  HostVector<Mark> marks(halo.extent());
  for (bool changed = true; comm.any(changed);) {
    for (const LocalIndex node : border) {
      marks[node] = of_roots[forest.root(node)];
      marks[node].potential += forest.potential(node);
    }
    halo.scatter_reverse(marks, [](Mark& own, const Mark& theirs) {
      if (theirs.label < own.label) own = theirs;
    });
    halo.scatter_forward(marks);
    changed = false;
    for (const LocalIndex node : border) {
      Mark& mark = of_roots[forest.root(node)];
      if (marks[node].label >= mark.label) continue;
      mark = {marks[node].label, marks[node].potential - forest.potential(node)};
      changed = true;
    }
  }
}

/// 1 for each owned row that is not alone in its set, on any rank.
HostVector<char> linked_rows(const Forest& forest, const Halo& halo) {
  HostVector<char> linked = filled<char>(halo.extent(), 0);
  parallel_for(halo.extent(), [&](LocalIndex node) {
    const LocalIndex root = forest.shared_root(node);
    if (root == node) return;
    linked[node] = 1;
    if (const std::atomic_ref of_root(linked[root]); !of_root.load(std::memory_order_relaxed))
      of_root.store(1, std::memory_order_relaxed);
  });
  halo.scatter_reverse(linked, [](char& own, char theirs) { own = std::max(own, theirs); });
  return linked;
}

/// Joins the ranks' own sets, and numbers the results.
ConnectedParts number_parts(Forest forest, const Halo& halo) {
  const Communicator& comm = comm_of(halo.layout());
  const LocalIndex owned = halo.layout().owned();
  const HostVector<char> linked = linked_rows(forest, halo);
  HostVector<Mark> marks(halo.extent());
  parallel_for(halo.extent(), [&](LocalIndex node) { marks[node] = {halo.global(node), 0}; });
  spread_least(forest, halo, marks);

  // The rank that owns a part's first row numbers it, and the number then spreads as the label did.
  const std::vector<LocalIndex> cuts = split_evenly(owned, parts_for(owned));
  std::vector<std::vector<LocalIndex>> leaders(cuts.size() - 1);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    for (LocalIndex row = begin; row < end; ++row) {
      if (linked[row] && forest.shared_root(row) == row && marks[row].label == halo.global(row))
        leaders[part].push_back(row);
    }
  });
  GlobalIndex own_count = 0;
  for (const std::vector<LocalIndex>& rows : leaders) own_count += std::ssize(rows);
  const std::vector<GlobalIndex> counts = comm.all_gather<GlobalIndex>(own_count);
  GlobalIndex next = std::accumulate(counts.begin(), counts.begin() + comm.rank(), GlobalIndex{0});
  parallel_for(halo.extent(), [&](LocalIndex node) { marks[node] = {no_label, 0}; });
  for (const std::vector<LocalIndex>& rows : leaders) {
    for (const LocalIndex row : rows) marks[row].label = next++;
  }
  spread_least(forest, halo, marks);

  ConnectedParts parts{static_cast<LocalIndex>(std::accumulate(counts.begin(), counts.end(), GlobalIndex{0})),
                       HostVector<LocalIndex>(owned),
                       HostVector<double>(forest.has_potentials() ? owned : 0)};
  parallel_for(owned, [&](LocalIndex row) {
    const Mark& mark = marks[forest.shared_root(row)];
    parts.part[row] = linked[row] ? static_cast<LocalIndex>(mark.label) : ConnectedParts::alone;
    if (forest.has_potentials()) parts.potential[row] = mark.potential + forest.potential(row);
  });
  return parts;
}

}  // namespace

ConnectedParts connected_parts(const Pattern& graph, const Halo& halo, const IsEdge& is_edge) {
  return number_parts(Forest(weak_components(graph, is_edge)), halo);
}

ConnectedParts parts_with_potentials(const Pattern& graph, const Halo& halo, std::span<const Link> links) {
  Forest forest(halo.extent());
  for (const Link& link : links) {
    for (LocalIndex row = 0; row < graph.rows(); ++row) {
      LocalIndex root = forest.root(row);
      for (Offset k = graph.offsets[row], end = graph.offsets[row + 1]; k < end; ++k) {
        if (forest.root(graph.indices[k]) == root) continue;
        const std::optional<double> rise = link(row, k);
        if (!rise) continue;
        forest.join(row, graph.indices[k], *rise);
        root = forest.root(row);
      }
    }
  }
  return number_parts(std::move(forest), halo);
}

}  // namespace linden
