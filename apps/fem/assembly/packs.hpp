#pragma once

#include <span>
#include <vector>

#include "exec/array.hpp"
#include "fem/assembly/options.hpp"
#include "fem/kernels/elements.hpp"
#include "mesh/mesh.hpp"

namespace linden {

/// Elements of one type in the order in which kernels take them: colour after colour, in tiles. A colour is
/// a run of chunks, no two of which share an owned node. On the CPU a chunk is many consecutive elements,
/// which keeps their rows in one thread's cache; on a device it is one element.
class ElementPacks {
 public:
  /// A range of slots that may run at once.
  struct Pack {
    LocalIndex first, size;
  };

  /// `nodes` has one element after another. With atomics there is just one colour.
  ElementPacks(const Executor& executor, ElementType type, std::span<const LocalIndex> nodes,
               LocalIndex owned, const AssemblyOptions& options);

  ElementType type() const { return type_; }
  int width() const { return traits(type_).nodes; }
  const std::vector<Pack>& packs() const { return packs_; }
  /// Padding included.
  LocalIndex slots() const { return slots_; }
  /// The place among those given of the element in a slot that is not padding.
  LocalIndex element_in(LocalIndex slot) const;

  /// Until `upload`: node a of the element in `slot` is `nodes_of(slot)[a * tile_lanes]`.
  const LocalIndex* nodes_of(LocalIndex slot) const {
    return kernels::Elements{.nodes = host_nodes_.data()}.nodes_of(slot, width());
  }
  void upload(const Executor& executor) { nodes_ = linden::upload(executor, std::move(host_nodes_)); }
  /// After `upload`.
  kernels::Elements view(const Pack& pack, const double* coordinates, int dimension) const {
    return {nodes_.data(), coordinates, pack.first, chunk_, width(), dimension};
  }

 private:
  struct Colour {
    LocalIndex first_slot, size, first_chunk;
  };
  void arrange(std::span<const LocalIndex> nodes, const std::vector<int>& colour_of_chunk);

  ElementType type_;
  LocalIndex chunk_ = 1, slots_ = 0;
  std::vector<Colour> colours_;
  std::vector<Pack> packs_;
  HostVector<LocalIndex> chunk_order_, host_nodes_;
  Array<const LocalIndex> nodes_;
};

}  // namespace linden
