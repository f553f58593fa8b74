// The first rank hands out one array at a time, and frees its own copy as it goes.

#include <cstring>
#include <optional>

#include "comm/where.hpp"
#include "mesh/buckets.hpp"
#include "mesh/ghosts.hpp"
#include "mesh/whole.hpp"

namespace linden::meshing {
namespace {

/// For each rank, the rows that it gets: first its own, then those of its overlap, each in increasing order.
/// Empty on all ranks but 0.
using Shares = Buckets<LocalIndex>;

template <class T>
void broadcast_value(const Communicator& comm, T& value) {
  HostVector<char> bytes(sizeof(T));
  std::memcpy(bytes.data(), &value, sizeof(T));
  comm.broadcast(bytes);
  std::memcpy(&value, bytes.data(), sizeof(T));
}

/// Resizes the items to rank 0's count on every rank, and calls `share` on each.
template <class Item, class Share>
void for_each_on_all(const Communicator& comm, std::vector<Item>& items, const Share& share) {
  items.resize(comm.max(std::ssize(items)));
  for (Item& item : items) share(item);
}

class Distributor {
 public:
  Distributor(const Communicator& comm, Mesh& mesh) : comm_(comm), mesh_(mesh) {}

  void run(const Executor& executor) {
    broadcast_value(comm_, mesh_.dimension);
    broadcast_value(comm_, mesh_.offset);
    for (std::vector<Group>* groups : {&mesh_.regions, &mesh_.boundaries}) {
      for_each_on_all(comm_, *groups, [&](Group& group) {
        comm_.broadcast(group.name);
        broadcast_value(comm_, group.number);
        broadcast_value(comm_, group.dimension);
      });
    }
    share_nodes();
    const Layout layout = layout_on(executor, comm_, static_cast<LocalIndex>(mesh_.file_order.size()));
    share_blocks();
    add_ghosts(layout);
  }

 private:
  template <class T>
  void scatter(HostVector<T>& values, int width, const Shares& shares) const {
    std::vector<std::int64_t> counts(comm_.size());
    for (int rank = 0; rank < comm_.size(); ++rank)
      counts[rank] = (shares.offsets[2 * rank + 2] - shares.offsets[2 * rank]) * width;
    comm_.together([&] { values = select_rows(values, width, shares.items); });
    values = comm_.all_to_all<T>(values, counts);
  }

  /// `for_each_row(put)` calls `put(2 rank, row)` for a row that the rank counts, else `put(2 rank + 1,
  /// row)`.
  template <class ForEachRow>
  Shares make_shares(const ForEachRow& for_each_row) const {
    std::optional<Shares> shares;
    comm_.together([&] { shares.emplace(2 * comm_.size(), for_each_row); });
    return std::move(*shares);
  }

  void share_nodes() {
    const auto count = static_cast<LocalIndex>(mesh_.file_order.size());
    comm_.together([&] {
      if (comm_.rank() == 0) owners_ = partition_nodes(mesh_, count, comm_.size());
      global_.resize(count);
    });
    const Shares shares = make_shares([&](const auto& put) {
      for (LocalIndex node = 0; node < count; ++node) put(2 * owners_[node], node);
    });
    parallel_for(count, [&](LocalIndex k) { global_[shares.items[k]] = k; });
    scatter(mesh_.coordinates, mesh_.dimension, shares);
    scatter(mesh_.file_order, 1, shares);
    for_each_on_all(comm_, mesh_.fields, [&](NodalField& field) {
      comm_.broadcast(field.name);
      broadcast_value(comm_, field.components);
      scatter(field.values, field.components, shares);
    });
  }

  /// An element goes to the owners of its nodes, and is counted by its first node's. Node numbers become
  /// global.
  Shares share_elements(ElementBlock& block) const {
    broadcast_value(comm_, block.type);
    comm_.broadcast(block.groups);
    Shares shares = make_shares([&](const auto& put) {
      std::array<int, max_element_nodes> seen{};
      for (LocalIndex e = 0, count = block.size(); e < count; ++e) {
        int* end = seen.data();
        for (const LocalIndex node : block[e]) {
          if (std::find(seen.data(), end, owners_[node]) != end) continue;
          put(2 * owners_[node] + (end != seen.data()), e);
          *end++ = owners_[node];
        }
      }
    });
    parallel_for(std::ssize(block.nodes), [&](Offset k) { block.nodes[k] = global_[block.nodes[k]]; });
    scatter(block.nodes, block.width(), shares);
    std::vector<Offset> offsets(shares.offsets.begin(), shares.offsets.end());
    comm_.broadcast(offsets);
    block.counted = static_cast<LocalIndex>(offsets[2 * comm_.rank() + 1] - offsets[2 * comm_.rank()]);
    return shares;
  }

  /// The cell's local index on `rank`.
  static LocalIndex place_in_share(const Shares& cells, int rank, LocalIndex cell) {
    const std::span<const LocalIndex> counted = cells[2 * rank], held = cells[2 * rank + 1];
    const auto found = std::ranges::lower_bound(counted, cell);
    if (found != counted.end() && *found == cell) return static_cast<LocalIndex>(found - counted.begin());
    return static_cast<LocalIndex>(std::ssize(counted) +
                                   (std::ranges::lower_bound(held, cell) - held.begin()));
  }

  void share_blocks() {
    std::vector<Shares> cell_shares;
    for_each_on_all(comm_, mesh_.cells, [&](CellBlock& block) {
      scatter(block.tags, 1, cell_shares.emplace_back(share_elements(block)));
    });
    for_each_on_all(comm_, mesh_.faces, [&](FaceBlock& block) {
      broadcast_value(comm_, block.cell_block);
      broadcast_value(comm_, block.interior);
      Shares shares = share_elements(block);
      scatter(block.sides, 1, shares);
      HostVector<LocalIndex> places(shares.items.size());
      for (int list = 0; list < 2 * comm_.size(); ++list) {
        for (Offset k = shares.offsets[list]; k < shares.offsets[list + 1]; ++k) {
          places[k] = place_in_share(cell_shares[block.cell_block], list / 2, block.cells[shares.items[k]]);
          shares.items[k] = static_cast<LocalIndex>(k);
        }
      }
      block.cells = std::move(places);
      scatter(block.cells, 1, shares);
    });
    for_each_on_all(comm_, mesh_.marks, [&](ElementBlock& block) { share_elements(block); });
  }

  void add_ghosts(const Layout& layout) {
    std::vector<GlobalIndex> ghosts;
    for_each_block(mesh_, [&](const ElementBlock& block) {
      std::ranges::copy_if(block.nodes, std::back_inserter(ghosts),
                           [&](LocalIndex node) { return !layout.owns(node); });
    });
    mesh_.halo = make_halo(layout, std::move(ghosts));
    for_each_block(mesh_, [&](ElementBlock& block) {
      parallel_for(std::ssize(block.nodes),
                   [&](Offset k) { block.nodes[k] = mesh_.halo->local(block.nodes[k]); });
    });
    fetch_ghost_values(mesh_);
  }

  const Communicator& comm_;
  Mesh& mesh_;
  HostVector<int> owners_;         ///< The owner of each node of the whole mesh.
  HostVector<LocalIndex> global_;  ///< Each node's global number, consecutive within a rank.
};

}  // namespace

Mesh distribute(const Executor& executor, const Communicator& comm, WholeMesh whole) {
  Mesh mesh = std::move(whole.mesh);
  comm.together([&] {
    const HostVector<Point> nodes = std::move(whole.nodes);
    mesh.coordinates.resize(nodes.size() * mesh.dimension);
    parallel_for(std::ssize(nodes), [&](Offset node) {
      for (int d = 0; d < mesh.dimension; ++d) mesh.coordinates[node * mesh.dimension + d] = nodes[node][d];
    });
  });
  if (comm.size() > 1) {
    Distributor(comm, mesh).run(executor);
  } else {
    mesh.halo = empty_halo(layout_on(executor, comm, static_cast<LocalIndex>(mesh.file_order.size())));
  }
  return mesh;
}

}  // namespace linden::meshing
