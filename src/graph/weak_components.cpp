// After Afforest (Sutton, Ben-Nun and Barak 2018): a few edges of each vertex join most of the graph, and the
// other edges are then only compared.

#include "graph/weak_components.hpp"

#include <algorithm>
#include <atomic>

#include "core/parallel.hpp"

namespace linden {
namespace {

/// A union-find that threads share without locks. A parent is never greater than its child, so the roots do
/// not depend on the order of the unions.
class SharedForest {
 public:
  explicit SharedForest(LocalIndex size) : parent_(identity_permutation(size)) {}

  LocalIndex parent(LocalIndex node) { return link(node).load(std::memory_order_relaxed); }

  /// By path halving.
  LocalIndex root(LocalIndex node) {
    for (LocalIndex up = parent(node); up != node; up = parent(node)) {
      const LocalIndex further = parent(up);
      if (further == up) return up;
      link(node).store(further, std::memory_order_relaxed);
      node = further;
    }
    return node;
  }

  void join(LocalIndex a, LocalIndex b) {
    for (a = root(a), b = root(b); a != b; a = root(a), b = root(b)) {
      auto [low, high] = std::minmax({a, b});
      if (link(high).compare_exchange_strong(high, low, std::memory_order_relaxed)) return;
    }
  }

  /// Makes every parent a root, and returns whether there is only one.
  bool flatten() {
    HostVector<LocalIndex> roots(parent_.size());
    std::atomic<bool> several = false;
    parallel_for(std::ssize(roots), [&](Offset node) {
      roots[node] = root(static_cast<LocalIndex>(node));
      if (roots[node] != 0 && !several.load(std::memory_order_relaxed)) several = true;
    });
    parent_ = std::move(roots);
    return !several;
  }

  HostVector<LocalIndex> take() { return std::move(parent_); }

 private:
  std::atomic_ref<LocalIndex> link(LocalIndex node) { return std::atomic_ref(parent_[node]); }

  HostVector<LocalIndex> parent_;
};

}  // namespace

HostVector<LocalIndex> weak_components(const Pattern& A, const IsEdge& is_edge) {
  SharedForest forest(A.columns);
  const auto follow = [&](LocalIndex row, Offset k) {
    if (forest.root(row) != forest.root(A.indices[k]) && is_edge(row, k)) forest.join(row, A.indices[k]);
  };
  parallel_for(A.rows(), [&](LocalIndex row) {
    const Offset begin = A.offsets[row], end = A.offsets[row + 1];
    if (begin == end) return;
    for (const Offset k : {begin, begin + (end - begin) / 3, end - 1}) follow(row, k);
  });
  if (forest.flatten()) return forest.take();

  for_each_row(A.offsets, [&](LocalIndex row) {
    LocalIndex root = forest.root(row);
    for (Offset k = A.offsets[row], end = A.offsets[row + 1]; k < end; ++k) {
      if (forest.parent(A.indices[k]) == root) continue;
      follow(row, k);
      root = forest.root(row);
    }
  });
  forest.flatten();
  return forest.take();
}

}  // namespace linden
