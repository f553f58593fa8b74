#include "solve/direct/metis_graph.hpp"

#include <numeric>

#include "core/fail.hpp"

namespace linden {

MetisGraph::MetisGraph(const Pattern& A) : offsets(A.offsets.size(), 0) {
  const auto for_each_edge = [&](const auto& body) {
    const LocalIndex* columns = A.indices.data();
    for (LocalIndex i = 0; i < size(); ++i) {
      for (Offset k = A.offsets[i]; k < A.offsets[i + 1]; ++k) {
        const LocalIndex j = columns[k];
        if (j < i || (j > i && !std::binary_search(columns + A.offsets[j], columns + A.offsets[j + 1], i)))
          body(i, j), body(j, i);
      }
    }
  };
  for_each_edge([&](LocalIndex from, LocalIndex /*to*/) { ++offsets[from + 1]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  neighbours.resize(offsets.back());
  HostVector<idx_t> next = offsets;
  for_each_edge([&](LocalIndex from, LocalIndex to) { neighbours[next[from]++] = to; });
}

void require_room_for_metis(const Pattern& A) {
  const Offset entries = A.offsets.back(), rows = std::ssize(A.offsets) - 1;
  if (2 * entries > std::numeric_limits<idx_t>::max())
    fail<ResourceError>("{} entries are too many for the 32-bit indices of METIS", entries);
  if (const std::size_t wanted = 64 * entries + 128 * rows, free = available_host_bytes(); wanted > free)
    fail<ResourceError>("METIS needs about {} MiB for {} rows, and {} MiB are free", wanted >> 20, rows,
                        free >> 20);
}

std::mutex& metis_mutex() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace linden
