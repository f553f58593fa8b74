#include "solve/driver/placement/partition.hpp"

#include <numeric>

#include "comm/gather.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "graph/metis.hpp"

namespace linden {
namespace {

/// Two blocks, by their global numbers.
struct Edge {
  LocalIndex from, to;
  auto operator<=>(const Edge&) const = default;
};

/// In order, and each once for each rank that has a row of its first block.
HostVector<Edge> block_edges(const RowGraph& A, int block_size) {
  const LocalIndex rows = A.owned.rows();
  const auto block = [&](LocalIndex local) {
    return static_cast<LocalIndex>(A.halo.global(local) / block_size);
  };
  HostVector<Edge> edges;
  for (LocalIndex row = 0; row < rows;) {
    const auto first = std::ssize(edges);
    for (const LocalIndex from = block(row); row < rows && block(row) == from; ++row) {
      for (Offset k = A.owned.offsets[row]; k < A.owned.offsets[row + 1]; ++k)
        edges.push_back({from, block(A.owned.indices[k])});
      for (Offset k = A.ghost.offsets[row]; k < A.ghost.offsets[row + 1]; ++k)
        edges.push_back({from, block(rows + A.ghost.indices[k])});
    }
    std::sort(edges.begin() + first, edges.end());
    edges.erase(std::unique(edges.begin() + first, edges.end()), edges.end());
  }
  return edges;
}

Pattern to_pattern(HostVector<Edge> edges, LocalIndex blocks) {
  if (!std::ranges::is_sorted(edges)) std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  Pattern pattern{blocks, HostVector<Offset>(blocks + 1, 0), HostVector<LocalIndex>(edges.size())};
  for (const Edge& edge : edges) ++pattern.offsets[edge.from + 1];
  std::partial_sum(pattern.offsets.begin(), pattern.offsets.end(), pattern.offsets.begin());
  std::ranges::transform(edges, pattern.indices.begin(), &Edge::to);
  return pattern;
}

/// A part for each row of A.
HostVector<int> cut(const Pattern& A, std::span<const double> shares) {
  HostVector<LocalIndex> costs(A.rows());
  for (LocalIndex row = 0; row < A.rows(); ++row) costs[row] = 1 + static_cast<LocalIndex>(A.row(row).size());
  return partition_graph(adjacency_graph(A), static_cast<int>(shares.size()),
                         {.vertices = costs, .parts = shares});
}

}  // namespace

HostVector<int> partition_by_nonzeros(const RowGraph& A, std::span<const int> weights, int block_size) {
  const Layout& layout = A.halo.layout();
  const std::vector<Offset> costs =
      comm_of(layout).all_gather(layout.owned() + A.owned.offsets.back() + A.ghost.offsets.back());
  Offset before = std::accumulate(costs.begin(), costs.begin() + comm_of(layout).rank(), Offset{0});
  std::vector<double> ends(weights.begin(), weights.end());
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const double scale = ends.back() / std::accumulate(costs.begin(), costs.end(), 0.0);
  HostVector<int> ranks(layout.owned());
  int rank = 0;
  for (LocalIndex row = 0; row < layout.owned(); before += A.cost(row++)) {
    if (row == 0 || (layout.first() + row) % block_size == 0) {
      while (scale * static_cast<double>(before) >= ends[rank]) ++rank;
    }
    ranks[row] = rank;
  }
  return ranks;
}

HostVector<int> partition_by_metis(const RowGraph& A, std::span<const int> weights, int block_size) {
  const Layout& layout = A.halo.layout();
  const Communicator& comm = comm_of(layout);
  const GlobalIndex blocks = layout.global() / block_size;
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<int> workers;
  std::vector<double> shares;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (weights[rank] == 0) continue;
    workers.push_back(rank);
    shares.push_back(weights[rank] / total);
  }
  // METIS divides by zero for one part, and prints when a part runs out of vertices.
  constexpr double least_blocks = 16;
  if (workers.size() == 1 || static_cast<double>(blocks) * std::ranges::min(shares) < least_blocks)
    return partition_by_nonzeros(A, weights, block_size);
  if (blocks >= std::numeric_limits<LocalIndex>::max())
    fail<ResourceError>("{} rows are too many for the 32-bit indices of METIS", layout.global());

  HostVector<Edge> edges;
  comm.together([&] { edges = block_edges(A, block_size); });
  edges = gather_to_first(comm, edges);
  HostVector<int> ranks;
  std::vector<std::int64_t> counts(comm.size());
  comm.together([&] {
    if (comm.rank() > 0) return;
    const Pattern pattern = to_pattern(std::move(edges), static_cast<LocalIndex>(blocks));
    for (const int part : cut(pattern, shares)) ranks.insert(ranks.end(), block_size, workers[part]);
    for (int rank = 0; rank < comm.size(); ++rank)
      counts[rank] = layout.starts()[rank + 1] - layout.starts()[rank];
  });
  return comm.all_to_all<int>(ranks, counts);
}

}  // namespace linden
