#include "sparse/ordering.hpp"

#include <numeric>

#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "sparse/blocks.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

template <class Size>
HostVector<LocalIndex> visit_nodes(const Pattern& A, Size size) {
  const LocalIndex nodes = A.rows() / size;
  HostVector<LocalIndex> queue(nodes + 1);
  HostVector<std::uint8_t> seen(nodes, 0);
  LocalIndex head = 0, tail = 0;
  for (LocalIndex root = 0; root < nodes; ++root) {
    if (std::exchange(seen[root], 1)) continue;
    for (queue[tail++] = root; head < tail; ++head) {
      // The rows are visited at random, but the queue tells which come next.
      if (head + 16 < tail) {
        __builtin_prefetch(&A.offsets[queue[head + 16] * size]);
        const LocalIndex* next = A.indices.data() + A.offsets[queue[head + 8] * size];
        for (int line = 0; line <= size; ++line) __builtin_prefetch(next + 16 * line);
      }
      const LocalIndex row = queue[head] * size;
      for (Offset k = A.offsets[row], end = A.offsets[row + 1]; k < end; ++k) {
        const LocalIndex node = A.indices[k] / size;
        queue[tail] = node;
        tail += 1 - std::exchange(seen[node], 1);
      }
    }
  }
  queue.resize(nodes);
  return queue;
}

}  // namespace

HostVector<LocalIndex> locality_order(const Pattern& A, int size) {
  if (size == 1) return visit_nodes(A, std::integral_constant<int, 1>());
  const HostVector<LocalIndex> nodes = visit_nodes(A, size);
  HostVector<LocalIndex> order(A.rows());
  parallel_for(A.rows(), [&](LocalIndex i) { order[i] = nodes[i / size] * size + i % size; });
  return order;
}

bool needs_locality_order(const Pattern& A, std::size_t scalar_bytes) {
  // A graph with hubs has no numbering with locality.
  return A.rows() == A.columns && is_scattered(A, scalar_bytes) &&
         longest_row(A) <= 30 * (A.offsets.back() / A.rows() + 1);
}

template <class T>
Matrix<T> reorder(const Matrix<T>& A, std::span<const LocalIndex> order, std::span<const LocalIndex> place,
                  int size) {
  const MatrixData<T>& data = data_of(A);
  const Layout& layout = A.layout();
  Csr<T> owned = permute_blocks(data.owned, order, place, size);
  if (comm_of(layout).size() == 1) return make_matrix(layout, std::move(owned), data.ghost, data.halo);
  // The ghosts have new numbers too, and must be kept in order.
  const HostVector<LocalIndex> moved = data.halo->fetch(place.data());
  std::vector<GlobalIndex> ghosts(moved.size());
  for (const auto& [rank, begin, end] : data.halo->owners()) {
    for (LocalIndex g = begin; g < end; ++g) ghosts[g] = layout.starts()[rank] + moved[g];
  }
  std::vector<LocalIndex> by_number(ghosts.size());
  std::iota(by_number.begin(), by_number.end(), 0);
  std::sort(by_number.begin(), by_number.end(),
            [&](LocalIndex a, LocalIndex b) { return ghosts[a] < ghosts[b]; });
  std::sort(ghosts.begin(), ghosts.end());
  return make_matrix(layout, std::move(owned), permute(data.ghost, order, invert(by_number)),
                     std::make_shared<const Halo>(layout, std::move(ghosts)));
}

#define INSTANTIATE(T) \
  template Matrix<T> reorder(const Matrix<T>&, std::span<const LocalIndex>, std::span<const LocalIndex>, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
