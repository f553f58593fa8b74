#include "graph/components.hpp"

#include <algorithm>
#include <limits>

namespace linden {

HostVector<LocalIndex> strong_components(const Pattern& A) {
  constexpr LocalIndex unseen = -1, finished = std::numeric_limits<LocalIndex>::max();
  struct Visit {
    LocalIndex row, position;  ///< The position is in `open`.
    Offset next;
  };
  const LocalIndex n = A.rows();
  HostVector<LocalIndex> component(n), low_link(n, unseen), open;
  HostVector<Visit> path;
  LocalIndex count = 0;
  const auto enter = [&](LocalIndex row) {
    low_link[row] = static_cast<LocalIndex>(open.size());
    path.push_back({row, low_link[row], A.offsets[row]});
    open.push_back(row);
  };
  for (LocalIndex root = 0; root < n; ++root) {
    if (low_link[root] == unseen) enter(root);
    while (!path.empty()) {
      auto& [row, position, next] = path.back();
      for (; next < A.offsets[row + 1] && low_link[A.indices[next]] != unseen; ++next)
        low_link[row] = std::min(low_link[row], low_link[A.indices[next]]);
      if (next < A.offsets[row + 1]) {
        enter(A.indices[next]);
        continue;
      }
      if (low_link[row] == position) {
        for (const LocalIndex member : std::span(open).subspan(position)) {
          component[member] = count;
          low_link[member] = finished;
        }
        open.resize(position);
        ++count;
      }
      path.pop_back();
    }
  }
  return component;
}

}  // namespace linden
