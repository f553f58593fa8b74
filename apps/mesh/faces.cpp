// A side that only one cell has is on the surface. Sides are matched by their vertices.

#include "core/fail.hpp"
#include "mesh/buckets.hpp"
#include "mesh/whole.hpp"

namespace linden::meshing {
namespace {

constexpr LocalIndex no_vertex = std::numeric_limits<LocalIndex>::max();
constexpr int most_sides = 6;

/// A face's vertices in increasing order.
using FaceKey = std::array<LocalIndex, 4>;

FaceKey sorted(FaceKey v) {
  const auto order = [&](int a, int b) {
    const LocalIndex low = std::min(v[a], v[b]);
    v[b] = std::max(v[a], v[b]);
    v[a] = low;
  };
  order(0, 1);
  order(2, 3);
  order(0, 2);
  order(1, 3);
  order(1, 2);
  return v;
}

/// Numbers the sides of all cells, in 32 bits.
class Sides {
 public:
  using Id = std::uint32_t;
  struct Place {
    int block;
    LocalIndex cell;
    int side;
  };

  explicit Sides(const std::vector<CellBlock>& blocks) : blocks_(blocks) {
    for (const CellBlock& block : blocks) {
      starts_.push_back(starts_.back() + block.size());
      faces_.push_back(element_faces(block.type));
    }
    constexpr Offset most_cells = std::numeric_limits<Id>::max() / most_sides;
    if (starts_.back() > most_cells)
      fail<ResourceError>("a mesh file may have at most {} cells; refine a coarser one", most_cells);
  }

  Place place(Id id) const {
    const Offset cell = id / most_sides;
    const auto block = static_cast<int>(std::ranges::upper_bound(starts_, cell) - starts_.begin() - 1);
    return {block, static_cast<LocalIndex>(cell - starts_[block]), static_cast<int>(id % most_sides)};
  }
  const ElementFace& face(const Place& at) const { return faces_[at.block][at.side]; }
  FaceKey key(Id id) const {
    const Place at = place(id);
    const std::span<const LocalIndex> nodes = blocks_[at.block][at.cell];
    FaceKey vertices{no_vertex, no_vertex, no_vertex, no_vertex};
    for (int v = 0; v < traits(face(at).type).vertices; ++v) vertices[v] = nodes[face(at).nodes[v]];
    return sorted(vertices);
  }

  /// Calls `put(lowest vertex, id)` for every side.
  template <class Put>
  void for_each(const Put& put) const {
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      for (LocalIndex cell = 0, count = blocks_[b].size(); cell < count; ++cell) {
        const std::span<const LocalIndex> nodes = blocks_[b][cell];
        auto id = static_cast<Id>((starts_[b] + cell) * most_sides);
        for (const ElementFace& face : faces_[b]) {
          LocalIndex lowest = no_vertex;
          for (int v = 0; v < traits(face.type).vertices; ++v)
            lowest = std::min(lowest, nodes[face.nodes[v]]);
          put(lowest, id++);
        }
      }
    }
  }

 private:
  const std::vector<CellBlock>& blocks_;
  std::vector<Offset> starts_{0};
  std::vector<std::span<const ElementFace>> faces_;
};

/// Records that a side is in a group, or on the surface.
struct SideInGroup {
  static constexpr int surface = -1;
  Sides::Id side;
  int group;
  auto operator<=>(const SideInGroup&) const = default;
};

/// Sorts each bucket by key, and returns the sides that no second cell shares.
std::vector<SideInGroup> match_sides(const Sides& sides, Buckets<Sides::Id>& buckets) {
  const std::vector<LocalIndex> cuts = split_rows(buckets.offsets);
  std::vector<std::vector<SideInGroup>> found(cuts.size() - 1);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    // The three other vertices and the id, as two words that compare quickly.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> keyed;
    const auto join = [](std::uint64_t high, std::uint64_t low) { return high << 32 | low; };
    const auto same = [&](std::size_t a, std::size_t b) {
      return b < keyed.size() && keyed[a].first == keyed[b].first &&
             keyed[a].second >> 32 == keyed[b].second >> 32;
    };
    for (LocalIndex node = begin; node < end; ++node) {
      keyed.clear();
      for (const Sides::Id id : buckets[node]) {
        const FaceKey key = sides.key(id);
        keyed.emplace_back(join(key[1], key[2]), join(key[3], id));
      }
      std::ranges::sort(keyed);
      for (std::size_t k = 0; k < keyed.size(); ++k) {
        const Sides::Id id = buckets[node][k] = static_cast<Sides::Id>(keyed[k].second);
        if (!same(k, k + 1) && !(k > 0 && same(k, k - 1))) found[part].push_back({id, SideInGroup::surface});
      }
    }
  });
  for (std::size_t part = 1; part < found.size(); ++part)
    found[0].insert(found[0].end(), found[part].begin(), found[part].end());
  return std::move(found[0]);
}

}  // namespace

void find_faces(WholeMesh& whole, const std::vector<const CellBlock*>& named) {
  Mesh& mesh = whole.mesh;
  const Sides sides(mesh.cells);
  Buckets<Sides::Id> buckets(static_cast<LocalIndex>(whole.nodes.size()),
                             [&](const auto& put) { sides.for_each(put); });
  std::vector<SideInGroup> mentions = match_sides(sides, buckets);

  for (const CellBlock* block : named) {
    for (LocalIndex f = 0; f < block->size(); ++f) {
      FaceKey key{no_vertex, no_vertex, no_vertex, no_vertex};
      std::copy_n((*block)[f].begin(), traits(block->type).vertices, key.begin());
      key = sorted(key);
      const std::span<Sides::Id> bucket = key[0] < 0 ? std::span<Sides::Id>() : buckets[key[0]];
      const auto side =
          std::ranges::lower_bound(bucket, key, {}, [&](Sides::Id id) { return sides.key(id); });
      if (side == bucket.end() || sides.key(*side) != key) {
        ++whole.detached;
      } else {
        for (const int group : block->groups) mentions.push_back({*side, group});
      }
    }
  }
  std::ranges::sort(mentions);
  mentions.erase(std::unique(mentions.begin(), mentions.end()), mentions.end());

  std::map<std::tuple<std::vector<int>, int, ElementType>, FaceBlock> blocks;
  std::vector<int> groups;
  for (auto next = mentions.begin(); next != mentions.end();) {
    const Sides::Id id = next->side;
    for (groups.clear(); next != mentions.end() && next->side == id; ++next) groups.push_back(next->group);
    const Sides::Place at = sides.place(id);
    FaceBlock& block = blocks[{groups, at.block, sides.face(at).type}];
    for (const int n : sides.face(at).nodes) block.nodes.push_back(mesh.cells[at.block][at.cell][n]);
    block.cells.push_back(at.cell);
    block.sides.push_back(at.side);
  }
  for (auto& [kind, block] : blocks) {
    std::tie(block.groups, block.cell_block, block.type) = kind;
    block.interior = std::erase(block.groups, SideInGroup::surface) == 0;
    block.counted = block.size();
    mesh.faces.push_back(std::move(block));
  }
}

}  // namespace linden::meshing
