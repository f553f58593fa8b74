#include "graph/ordering.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "graph/breadth_first.hpp"
#include "graph/triangle.hpp"

namespace linden {

HostVector<LocalIndex> cuthill_mckee(const Pattern& A, int block_size) {
  BreadthFirst search(A, block_size);
  search.marks = filled(A.rows(), BreadthFirst::open);
  Offset head = 0;
  for (LocalIndex root = 0; head * block_size < A.rows(); root += block_size) {
    search.reach(root);
    while (head < std::ssize(search.queue())) {
      const Offset begin = std::exchange(head, std::ssize(search.queue()));
      search.expand(begin, head, [](LocalIndex node) { return node; });
    }
  }
  const std::span<const LocalIndex> nodes = search.queue();
  HostVector<LocalIndex> perm(A.rows());
  parallel_for(A.rows(), [&](LocalIndex i) { perm[i] = nodes[i / block_size] + i % block_size; });
  return perm;
}

LocalIndex widest_level_set(const Pattern& A) {
  std::vector<bool> seen(A.rows());
  std::vector<LocalIndex> level, next;
  std::size_t widest = 0;
  for (LocalIndex root = 0; root < A.rows(); ++root) {
    if (seen[root]) continue;
    seen[root] = true;
    for (level = {root}; !level.empty(); level.swap(next)) {
      widest = std::max(widest, level.size());
      next.clear();
      for (const LocalIndex i : level) {
        for (const LocalIndex j : A.row(i)) {
          if (!seen[j]) next.push_back(j);
          seen[j] = true;
        }
      }
    }
  }
  return static_cast<LocalIndex>(widest);
}

// A row's colour depends only on those of earlier rows, so any order that respects that gives the same
// colours (Jones and Plassmann 1993).
HostVector<LocalIndex> greedy_colouring(const Pattern& A) {
  HostVector<LocalIndex> colour(A.rows());
  visit_in_dependency_order(A, Uplo::lower, [&](std::span<const LocalIndex> rows) {
    std::vector<LocalIndex> forbidden_for;  // The last row that saw each colour.
    for (const LocalIndex i : rows) {
      const std::span<const LocalIndex> neighbours = A.row(i);
      // The first free colour is at most the number of neighbours.
      if (forbidden_for.size() <= neighbours.size()) forbidden_for.resize(neighbours.size() + 1, -1);
      for (const LocalIndex j : neighbours) {
        if (j < i && colour[j] < std::ssize(forbidden_for)) forbidden_for[colour[j]] = i;
      }
      colour[i] = 0;
      while (forbidden_for[colour[i]] == i) ++colour[i];
    }
  });
  return colour;
}

HostVector<LocalIndex> multicolour_ordering(const Pattern& A) {
  return group_by_key(greedy_colouring(A)).indices;
}

}  // namespace linden
