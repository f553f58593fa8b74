#include "sparse/connected_parts.hpp"

#include <limits>
#include <numeric>

#include "comm/where.hpp"
#include "core/parallel.hpp"

namespace linden {
namespace {

/// Union-find, in which a root is its set's least member and each member knows its potential above its
/// parent.
class Forest {
 public:
  Forest(LocalIndex size, Potentials potentials)
      : parent_(identity_permutation(size)), rise_(filled(potentials == Potentials::keep ? size : 0, 0.0)) {}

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
    if (!rise_.empty()) rise_[std::max(a, b)] = b > a ? b_over_a : -b_over_a;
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

}  // namespace

ConnectedParts connected_parts(const Pattern& graph, const Halo& halo, std::span<const Link> links,
                               Potentials potentials) {
  const Layout& layout = halo.layout();
  const LocalIndex owned = layout.owned();
  Forest forest(halo.extent(), potentials);
  HostVector<char> linked = filled<char>(halo.extent(), 0);
  // Each thread first joins its own rows, whose sets no other touches.
  const std::vector<LocalIndex> cuts =
      split_rows(graph.offsets, potentials == Potentials::keep ? 1 : parts_for(owned));
  for (const Link& link : links) {
    const auto join_row = [&](LocalIndex row, LocalIndex first, LocalIndex last) {
      LocalIndex root = forest.root(row);
      bool reaches_out = false;
      for (Offset k = graph.offsets[row], end = graph.offsets[row + 1]; k < end; ++k) {
        const LocalIndex column = graph.indices[k];
        const bool outside = column < first || column >= last;
        reaches_out = reaches_out || outside;
        if (outside || forest.root(column) == root) continue;
        const std::optional<double> rise = link(row, k);
        if (!rise) continue;
        forest.join(row, column, *rise);
        linked[row] = linked[column] = 1;
        root = forest.root(row);
      }
      return reaches_out;
    };
    if (cuts.size() == 2 || &link != &links.front()) {
      for (LocalIndex row = 0; row < owned; ++row) join_row(row, 0, halo.extent());
      continue;
    }
    std::vector<std::vector<LocalIndex>> borders(cuts.size() - 1);
    for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
      for (LocalIndex row = begin; row < end; ++row) {
        if (join_row(row, begin, end)) borders[part].push_back(row);
      }
    });
    for (std::size_t part = 0; part < borders.size(); ++part) {
      for (const LocalIndex row : borders[part]) {
        if (graph.row(row).front() < cuts[part]) join_row(row, 0, cuts[part]);
        if (graph.row(row).back() >= cuts[part + 1]) join_row(row, cuts[part + 1], halo.extent());
      }
    }
  }
  halo.scatter_reverse(linked, [](char& own, char theirs) { own = std::max(own, theirs); });

  HostVector<Mark> marks(halo.extent());
  parallel_for(halo.extent(), [&](LocalIndex node) { marks[node] = {halo.global(node), 0}; });
  spread_least(forest, halo, marks);

  // The rank that owns a part's first row numbers it, and the number then spreads as the label did.
  std::vector<LocalIndex> leaders;
  for (LocalIndex row = 0; row < owned; ++row) {
    if (linked[row] && forest.root(row) == row && marks[row].label == halo.global(row))
      leaders.push_back(row);
  }
  const std::vector<GlobalIndex> counts = comm_of(layout).all_gather<GlobalIndex>(std::ssize(leaders));
  GlobalIndex next = std::accumulate(counts.begin(), counts.begin() + comm_of(layout).rank(), GlobalIndex{0});
  parallel_for(halo.extent(), [&](LocalIndex node) { marks[node] = {no_label, 0}; });
  for (const LocalIndex row : leaders) marks[row].label = next++;
  spread_least(forest, halo, marks);

  ConnectedParts parts{static_cast<LocalIndex>(std::accumulate(counts.begin(), counts.end(), GlobalIndex{0})),
                       HostVector<LocalIndex>(owned),
                       HostVector<double>(potentials == Potentials::keep ? owned : 0)};
  for (LocalIndex row = 0; row < owned; ++row) {
    const Mark& mark = marks[forest.root(row)];
    parts.part[row] = linked[row] ? static_cast<LocalIndex>(mark.label) : ConnectedParts::alone;
    if (potentials == Potentials::keep) parts.potential[row] = mark.potential + forest.potential(row);
  }
  return parts;
}

}  // namespace linden
