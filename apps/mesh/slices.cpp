// From the slices of a file to the ranks' parts: the nodes are sorted along Hilbert's curve across the ranks,
// and each element follows its nodes.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "mesh/node_directory.hpp"
#include "mesh/part.hpp"
#include "mesh/routes.hpp"
#include "sparse/redistribution.hpp"

namespace linden::meshing {
namespace {

/// Drops the blocks that no rank has elements of, or that a mesh has no use for. Returns the cells'
/// dimension.
int keep_useful_blocks(const Communicator& comm, std::deque<CellBlock>& blocks) {
  std::vector<std::int64_t> sizes;
  sizes.reserve(blocks.size());
  for (const CellBlock& block : blocks) sizes.push_back(block.size());
  comm.all_reduce(std::span(sizes), Combine::sum);
  std::deque<CellBlock> kept;
  int dimension = 0;
  for (std::size_t b = 0; b < sizes.size(); ++b) {
    if (sizes[b] == 0) continue;
    dimension = std::max(dimension, traits(blocks[b].type).dimension);
    kept.push_back(std::move(blocks[b]));
  }
  require_cells(dimension);
  blocks = std::move(kept);
  std::erase_if(blocks, [&](const CellBlock& block) {
    return traits(block.type).dimension < dimension && block.groups.empty();
  });
  const ElementTraits* first = nullptr;
  for (const CellBlock& block : blocks) {
    const ElementTraits& cell = traits(block.type);
    if (cell.dimension < dimension) continue;
    if (!first) first = &cell;
    if (cell.order != first->order)
      fail("it has a {} and a {}; cells of different orders do not fit together", first->name, cell.name);
  }
  return dimension;
}

/// The keys that cut all the ranks' `keys` into equal pieces, one for each rank. They are found a bit at a
/// time.
std::vector<std::uint64_t> find_splitters(const Communicator& comm, HostVector<std::uint64_t> keys) {
  std::ranges::sort(keys);
  const std::int64_t total = comm.sum(std::ssize(keys));
  std::vector<std::uint64_t> splitters(comm.size() - 1, 0);
  std::vector<std::int64_t> below(splitters.size());
  for (std::uint64_t bit = std::uint64_t{1} << 63; bit != 0; bit >>= 1) {
    for (std::size_t k = 0; k < splitters.size(); ++k)
      below[k] = std::ranges::lower_bound(keys, splitters[k] | bit) - keys.begin();
    comm.all_reduce(std::span(below), Combine::sum);
    for (std::int64_t k = 0; k < std::ssize(splitters); ++k) {
      if (below[k] * comm.size() <= total * (k + 1)) splitters[k] |= bit;
    }
  }
  return splitters;
}

class SliceOrganizer {
 public:
  SliceOrganizer(const Executor& executor, const Communicator& comm, MeshSlice slice)
      : comm_(comm),
        slice_(std::move(slice)),
        slices_(layout_on(executor, comm, static_cast<LocalIndex>(slice_.node_tags.size()))) {}

  WholeMesh run() {
    whole_.mesh.dimension = keep_useful_blocks(comm_, slice_.file.elements);
    look_nodes_up();
    const HostVector<LocalIndex> used = used_nodes();
    find_bounds(used);
    const Redistribution moves(slices_, nodes_along_the_curve(used));
    MeshPart part = move_elements(moves, move_nodes(moves, used));
    organize_part(whole_, moves.to(), std::move(part));
    return std::move(whole_);
  }

 private:
  /// Afterwards the elements' nodes are in the numbering of `mentioned_`.
  void look_nodes_up() {
    const NodeDirectory directory(slices_, std::exchange(slice_.node_tags, {}));
    for (const MeshSlice::NodeData& section : std::exchange(slice_.sections, {}))
      add_values(section, directory);
    const HostVector<GlobalIndex> nodes = directory.find(std::exchange(slice_.mentions, {}), "an element");
    mentioned_ = make_halo(slices_, {nodes.begin(), nodes.end()});
    for (CellBlock& block : slice_.file.elements)
      parallel_for(std::ssize(block.nodes),
                   [&](Offset k) { block.nodes[k] = mentioned_->local(nodes[block.nodes[k]]); });
  }

  /// A later section of the same name overwrites the nodes that it lists.
  void add_values(const MeshSlice::NodeData& section, const NodeDirectory& directory) {
    const std::string& name = section.field.name;
    const int width = section.field.components;
    std::vector<NodalField>& fields = slice_.file.fields;
    auto field = std::ranges::find(fields, name, &NodalField::name);
    if (field == fields.end()) field = fields.insert(field, {name, 0});
    if (field->components != width)
      *field = {name, width, filled(Offset{slices_.owned()} * width, std::nan(""))};
    const HostVector<GlobalIndex> nodes = directory.find(section.tags, fmt::format("the field \"{}\"", name));
    const Routes routes(comm_, [&](const auto& put) {
      for (LocalIndex k = 0; k < std::ssize(nodes); ++k) put(slices_.owner(nodes[k]), k);
    });
    const HostVector<GlobalIndex> places = routes.send(nodes);
    const HostVector<double> values = routes.send(section.field.values, width);
    for (Offset k = 0; k < std::ssize(places); ++k)
      std::copy_n(&values[k * width], width, &field->values[(places[k] - slices_.first()) * width]);
  }

  /// Those of this slice that any rank's cells have.
  HostVector<LocalIndex> used_nodes() const {
    HostVector<std::uint8_t> in_a_cell = filled<std::uint8_t>(mentioned_->extent(), 0);
    for (const CellBlock& block : slice_.file.elements) {
      if (traits(block.type).dimension < whole_.mesh.dimension) continue;
      for (const LocalIndex node : block.nodes) in_a_cell[node] = 1;
    }
    mentioned_->scatter_reverse(in_a_cell, [](std::uint8_t& mine, std::uint8_t theirs) { mine |= theirs; });
    HostVector<LocalIndex> used;
    for (LocalIndex node = 0; node < slices_.owned(); ++node) {
      if (in_a_cell[node]) used.push_back(node);
    }
    return used;
  }

  void find_bounds(const HostVector<LocalIndex>& used) {
    for (const LocalIndex node : used) whole_.bounds.include(slice_.file.nodes[node]);
    comm_.all_reduce(std::span<double>(whole_.bounds.lower), Combine::min);
    comm_.all_reduce(std::span<double>(whole_.bounds.upper), Combine::max);
    find_plane(whole_, whole_.bounds.lower);
  }

  /// The nodes that this rank is to own, in order, by their indices in `slices_`.
  HostVector<GlobalIndex> nodes_along_the_curve(const HostVector<LocalIndex>& used) const {
    const HostVector<std::uint64_t> keys = hilbert_keys(slice_.file.nodes, used, whole_.bounds);
    const std::vector<std::uint64_t> splitters = find_splitters(comm_, select_rows(keys, 1, used));
    const Routes routes(comm_, [&](const auto& put) {
      for (const LocalIndex node : used)
        put(static_cast<int>(std::ranges::upper_bound(splitters, keys[node]) - splitters.begin()), node);
    });
    const HostVector<std::uint64_t> arrived = routes.send(keys);
    HostVector<LocalIndex> order(arrived.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](LocalIndex k) { return std::pair(arrived[k], k); });
    return select_rows(routes.send(owned_numbers(slices_)), 1, order);
  }

  /// Gives the mesh all that its owned nodes have, and returns their positions.
  HostVector<Point> move_nodes(const Redistribution& moves, const HostVector<LocalIndex>& used) {
    Mesh& mesh = whole_.mesh;
    const GlobalIndex first = slices_.resized(static_cast<LocalIndex>(used.size())).first();
    HostVector<GlobalIndex> places(slices_.owned());
    parallel_for(std::ssize(used), [&](Offset k) { places[used[k]] = first + k; });
    mesh.file_order = moves.gather(places.data());
    mesh.fields = std::move(slice_.file.fields);
    for (NodalField& field : mesh.fields) field.values = moves.gather(field.values.data(), field.components);
    HostVector<Point> points = moves.gather(std::exchange(slice_.file.nodes, {}).data());
    mesh.coordinates.resize(points.size() * mesh.dimension);
    parallel_for(std::ssize(points), [&](Offset node) {
      std::copy_n(points[node].begin(), mesh.dimension, &mesh.coordinates[node * mesh.dimension]);
    });
    return points;
  }

  /// Sends a block's elements to the owners of their nodes, unless a node is in no cell. The block gets the
  /// tags of those that arrive, and their nodes' global numbers are returned.
  HostVector<GlobalIndex> move_block(CellBlock& block, const HostVector<GlobalIndex>& numbers,
                                     const Layout& layout) const {
    const HostVector<GlobalIndex> nodes = select_rows(numbers, 1, std::exchange(block.nodes, {}));
    const Routes routes(comm_, [&, width = block.width()](const auto& put) {
      std::vector<int> owners;
      for (LocalIndex e = 0; e < std::ssize(block.tags); ++e) {
        const std::span<const GlobalIndex> element = std::span(nodes).subspan(Offset{e} * width, width);
        if (std::ranges::min(element) < 0) continue;
        owners.clear();
        for (const GlobalIndex node : element) {
          const int owner = layout.owner(node);
          if (std::ranges::count(owners, owner) == 0) put(owners.emplace_back(owner), e);
        }
      }
    });
    block.tags = routes.send(block.tags);
    return routes.send(nodes, block.width());
  }

  MeshPart move_elements(const Redistribution& moves, HostVector<Point> points) {
    const Layout& layout = moves.to();
    HostVector<GlobalIndex> numbers = moves.new_numbers();
    numbers.resize(mentioned_->extent());
    mentioned_->scatter_forward(numbers);
    MeshPart part{std::move(slice_.file), owned_numbers(layout)};
    std::vector<HostVector<GlobalIndex>> arrived;
    std::vector<GlobalIndex> ghosts;
    for (CellBlock& block : part.file.elements) {
      std::ranges::copy_if(arrived.emplace_back(move_block(block, numbers, layout)),
                           std::back_inserter(ghosts), [&](GlobalIndex node) { return !layout.owns(node); });
    }
    const std::shared_ptr<const Halo> halo = make_halo(layout, std::move(ghosts));
    points.resize(halo->extent());
    halo->scatter_forward(points);
    part.numbers.insert(part.numbers.end(), halo->ghosts().begin(), halo->ghosts().end());
    std::ranges::inplace_merge(part.numbers, part.numbers.begin() + layout.owned());
    for (const GlobalIndex node : part.numbers) part.file.nodes.push_back(points[halo->local(node)]);
    for (std::size_t b = 0; b < arrived.size(); ++b) {
      HostVector<LocalIndex>& nodes = part.file.elements[b].nodes;
      nodes.resize(arrived[b].size());
      parallel_for(std::ssize(nodes), [&](Offset k) {
        nodes[k] = static_cast<LocalIndex>(std::ranges::lower_bound(part.numbers, arrived[b][k]) -
                                           part.numbers.begin());
      });
    }
    return part;
  }

  const Communicator& comm_;
  MeshSlice slice_;
  Layout slices_;  ///< Of the file's nodes.
  std::shared_ptr<const Halo>
      mentioned_;  ///< Its ghosts are the nodes of other slices that this one's elements have.
  WholeMesh whole_;
};

}  // namespace

WholeMesh organize_slices(const Executor& executor, const Communicator& comm, MeshSlice slice) {
  return SliceOrganizer(executor, comm, std::move(slice)).run();
}

}  // namespace linden::meshing
