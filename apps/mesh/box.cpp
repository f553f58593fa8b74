// All nodes of a box lie on the lattice of half steps, on which a brick spans three points each way. The
// ranks form a grid; each owns a block of bricks, and numbers its lattice points with x fastest.

#include "mesh/box.hpp"

#include <cmath>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "mesh/geometry.hpp"

namespace linden {
namespace {

using namespace meshing;

using Triple = std::array<std::int64_t, 3>;

/// The vertices of the elements that fill the reference line, square or cube, as indices into the nodes of
/// a hex27. Each element has the lowest corner or the centre, which the brick's rank owns.
std::vector<std::vector<int>> split_brick(Shape shape) {
  switch (shape) {
    case Shape::line:
      return {{0, 1}};
    case Shape::triangle:
      return {{0, 1, 2}, {0, 2, 3}};
    case Shape::quadrilateral:
      return {{0, 1, 2, 3}};
    case Shape::tetrahedron:
      return {{0, 1, 2, 6}, {0, 2, 3, 6}, {0, 3, 7, 6}, {0, 7, 4, 6}, {0, 4, 5, 6}, {0, 5, 1, 6}};
    case Shape::prism:
      return {{0, 1, 2, 4, 5, 6}, {0, 2, 3, 4, 6, 7}};
    case Shape::pyramid:
      return {{0, 1, 2, 3, 26}, {0, 4, 5, 1, 26}, {0, 3, 7, 4, 26},
              {1, 5, 6, 2, 26}, {2, 6, 7, 3, 26}, {4, 7, 6, 5, 26}};
    default:
      return {{0, 1, 2, 3, 4, 5, 6, 7}};
  }
}

/// The elements of one brick.
struct BrickCells {
  explicit BrickCells(ElementType type) {
    for (const std::vector<int>& corners : split_brick(traits(type).shape)) {
      std::vector<Point> vertices;
      vertices.reserve(corners.size());
      for (const int corner : corners) vertices.push_back(reference_nodes(ElementType::hex27)[corner]);
      std::vector<Triple>& steps = elements.emplace_back();
      for (const auto& [x, y, z] : straight_element(type, vertices)) {
        const Triple& step =
            steps.emplace_back(Triple{std::lround(x + 1), std::lround(y + 1), std::lround(z + 1)});
        has_node[step[2] & 1][step[1] & 1][step[0] & 1] = 1;
      }
    }
  }

  std::vector<std::vector<Triple>> elements;  ///< Each node's half steps from the lowest corner.
  int has_node[2][2][2] = {};                 ///< By whether a lattice point's z, y and x are odd.
};

/// A rank's block of bricks. It owns all its nodes but those on upper sides that are inside the box.
class Patch {
 public:
  Patch(const BrickCells& pattern, int dimension, const Triple& cells, const Triple& begin, const Triple& end)
      : begin(begin), end(end), pattern_(pattern) {
    for (int d = 0; d < 3; ++d)
      points[d] = d < dimension ? 2 * (end[d] - begin[d]) + (end[d] == cells[d]) : 1;
    for (int z = 0; z < 2; ++z) {
      for (int y = 0; y < 2; ++y) row_[z][y] = before(points[0], pattern.has_node[z][y]);
      plane_[z] = before(points[1], row_[z]);
    }
  }

  std::int64_t bricks() const { return (end[0] - begin[0]) * (end[1] - begin[1]) * (end[2] - begin[2]); }
  std::int64_t nodes() const { return before(points[2], plane_); }
  bool has_brick(const Triple& b) const { return b[0] >= begin[0] && b[1] >= begin[1] && b[2] >= begin[2]; }
  std::int64_t brick_index(const Triple& b) const {
    return ((b[2] - begin[2]) * (end[1] - begin[1]) + b[1] - begin[1]) * (end[0] - begin[0]) + b[0] -
           begin[0];
  }
  bool owns(const Triple& p) const {
    const auto within = [&](int d) { return p[d] >= 2 * begin[d] && p[d] < 2 * begin[d] + points[d]; };
    return within(0) && within(1) && within(2);
  }
  std::int64_t index(const Triple& p) const {
    return before(p[2] - 2 * begin[2], plane_) + before(p[1] - 2 * begin[1], row_[p[2] & 1]) +
           before(p[0] - 2 * begin[0], pattern_.has_node[p[2] & 1][p[1] & 1]);
  }

  Triple begin, end, points{};

 private:
  /// The nodes in the first `count` of a sequence of sets, whose sizes alternate.
  template <class Size>
  static std::int64_t before(std::int64_t count, const Size (&sizes)[2]) {
    return ((count + 1) >> 1) * sizes[0] + (count >> 1) * sizes[1];
  }

  const BrickCells& pattern_;
  std::int64_t row_[2][2] = {}, plane_[2] = {};
};

/// The grid of ranks with the least area between them. Ties go to cuts across z, which keep rows long.
Triple rank_grid(int ranks, const Triple& cells) {
  Triple best{1, 1, ranks};
  std::pair least{Extent::far, Extent::far};
  for (int x = 1; x <= ranks; ++x) {
    for (int y = 1; ranks % x == 0 && y <= ranks / x; ++y) {
      if (ranks % (x * y) != 0) continue;
      const Triple grid{x, y, ranks / (x * y)};
      double busy = 1, area = 0;
      for (int d = 0; d < 3; ++d) {
        busy *= static_cast<double>(std::min(grid[d], cells[d]));
        area += static_cast<double>(grid[d] - 1) / static_cast<double>(cells[d]);
      }
      if (const std::pair cost{-busy, area}; cost < least) {
        least = cost;
        best = grid;
      }
    }
  }
  return best;
}

Triple lattice_point(const Triple& brick, const Triple& step) {
  return {2 * brick[0] + step[0], 2 * brick[1] + step[1], 2 * brick[2] + step[2]};
}

/// Calls `body` for each triple of [begin, end), on all threads.
template <class Body>
void for_each_triple(const Triple& begin, const Triple& end, const Body& body) {
  const Triple size{end[0] - begin[0], end[1] - begin[1], end[2] - begin[2]};
  const std::int64_t count = size[0] * size[1] * size[2];
  if (count == 0) return;
  const int parts = parts_for(count);
  for_each_part(parts, [&](int part) {
    const std::int64_t first = count * part / parts, row = first / size[0];
    Triple at{begin[0] + first % size[0], begin[1] + row % size[1], begin[2] + row / size[1]};
    for (std::int64_t left = count * (part + 1) / parts - first; left > 0; --left) {
      body(at);
      for (int d = 0; d < 3 && ++at[d] == end[d]; ++d) at[d] = begin[d];
    }
  });
}

class BoxBuilder {
 public:
  BoxBuilder(const Box& box, const Communicator& comm)
      : box_(box),
        comm_(comm),
        dimension_(traits(box.element).dimension),
        pattern_(box.element),
        grid_(rank_grid(comm.size(), box.cells)),
        mine_(patch_of(comm.rank())) {}

  Mesh build(const Executor& executor) {
    mesh_.dimension = dimension_;
    const Layout layout = layout_on(executor, comm_, static_cast<LocalIndex>(mine_.nodes()));
    mesh_.halo = make_halo(layout, find_ghosts(layout));
    comm_.together([&] {
      make_cells();
      make_nodes();
      make_rim();
    });
    mesh_.halo->scatter_forward(mesh_.coordinates, dimension_);
    if (comm_.size() > 1) mesh_.halo->scatter_forward(mesh_.file_order);
    return std::move(mesh_);
  }

 private:
  Patch patch_of(std::int64_t rank) const {
    const Triple place{rank % grid_[0], rank / grid_[0] % grid_[1], rank / grid_[0] / grid_[1]};
    Triple begin, end;
    for (int d = 0; d < 3; ++d) {
      begin[d] = box_.cells[d] * place[d] / grid_[d];
      end[d] = box_.cells[d] * (place[d] + 1) / grid_[d];
    }
    Patch patch(pattern_, dimension_, box_.cells, begin, end);
    return patch.bricks() > 0 ? patch : Patch(pattern_, 3, box_.cells, {}, {});
  }

  GlobalIndex global_node(const Layout& layout, const Triple& p) const {
    std::int64_t rank = 0;
    for (int d = 2; d >= 0; --d) {
      const std::int64_t brick = std::min(p[d] / 2, box_.cells[d] - 1);
      rank = rank * grid_[d] + ((brick + 1) * grid_[d] - 1) / box_.cells[d];
    }
    return layout.starts()[rank] + patch_of(rank).index(p);
  }

  LocalIndex local_node(const Triple& p) const {
    return mine_.owns(p) ? static_cast<LocalIndex>(mine_.index(p))
                         : mesh_.halo->local(global_node(mesh_.layout(), p));
  }

  /// Calls `body(brick, k)` for each element k with an owned node in the outermost bricks that have any:
  /// first for this rank's bricks, then for its lower neighbours'.
  template <class Body>
  void for_each_rim_element(const Body& body) const {
    if (mine_.bricks() == 0) return;
    Triple begin = mine_.begin;
    for (std::int64_t& first : begin) first = std::max<std::int64_t>(first - 1, 0);
    const Triple& end = mine_.end;
    const auto visit = [&](const Triple& brick) {
      for (int k = 0; k < std::ssize(pattern_.elements); ++k) {
        const auto owned = [&](const Triple& step) { return mine_.owns(lattice_point(brick, step)); };
        if (std::ranges::any_of(pattern_.elements[k], owned)) body(brick, k);
      }
    };
    for (const bool own : {true, false}) {
      for (Triple at = begin; at[2] < end[2]; ++at[2]) {
        for (at[1] = begin[1]; at[1] < end[1]; ++at[1]) {
          const auto outer = [&](int d) {
            return d < dimension_ && (at[d] == begin[d] || at[d] == end[d] - 1);
          };
          const std::int64_t stride =
              outer(1) || outer(2) ? 1 : std::max<std::int64_t>(end[0] - begin[0] - 1, 1);
          for (at[0] = begin[0]; at[0] < end[0]; at[0] += stride) {
            if (mine_.has_brick(at) == own) visit(at);
          }
        }
      }
    }
  }

  std::vector<GlobalIndex> find_ghosts(const Layout& layout) {
    std::vector<GlobalIndex> ghosts;
    if (comm_.size() == 1) return ghosts;
    for_each_rim_element([&](const Triple& brick, int k) {
      overlap_ += !mine_.has_brick(brick);
      for (const Triple& step : pattern_.elements[k]) {
        if (const Triple p = lattice_point(brick, step); !mine_.owns(p))
          ghosts.push_back(global_node(layout, p));
      }
    });
    return ghosts;
  }

  void make_nodes() {
    mesh_.coordinates.resize(Offset{mesh_.local_nodes()} * dimension_);
    if (comm_.size() > 1) mesh_.file_order.resize(mesh_.local_nodes());
    const Patch whole(pattern_, dimension_, box_.cells, {}, box_.cells);
    const Triple begin = lattice_point(mine_.begin, {});
    for_each_triple(begin, lattice_point(mine_.begin, mine_.points), [&](const Triple& p) {
      if (!pattern_.has_node[p[2] & 1][p[1] & 1][p[0] & 1]) return;
      const std::int64_t node = mine_.index(p);
      for (int d = 0; d < dimension_; ++d) {
        const double fraction = static_cast<double>(p[d]) / static_cast<double>(2 * box_.cells[d]);
        mesh_.coordinates[node * dimension_ + d] = std::lerp(box_.lower[d], box_.upper[d], fraction);
      }
      if (!mesh_.file_order.empty()) mesh_.file_order[node] = whole.index(p);
    });
  }

  void make_cells() {
    CellBlock& block = mesh_.cells.emplace_back();
    block.type = box_.element;
    block.counted = static_cast<LocalIndex>(mine_.bricks() * std::ssize(pattern_.elements));
    block.nodes.resize((block.counted + overlap_) * block.width());
    const Offset per_brick = std::ssize(pattern_.elements) * block.width();
    for_each_triple(mine_.begin, mine_.end, [&](const Triple& brick) {
      LocalIndex* node = &block.nodes[mine_.brick_index(brick) * per_brick];
      for (const std::vector<Triple>& steps : pattern_.elements) {
        for (const Triple& step : steps) *node++ = local_node(lattice_point(brick, step));
      }
    });
  }

  struct WallFace {
    int wall, side;
  };

  /// Makes a block for each wall, and returns the faces of each element of a brick that may lie in one.
  std::vector<std::vector<WallFace>> make_walls() {
    std::vector<std::vector<WallFace>> candidates(pattern_.elements.size());
    const std::span<const ElementFace> sides = element_faces(box_.element);
    for (int wall = 0; wall < 2 * dimension_; ++wall) {
      mesh_.boundaries.push_back(
          {fmt::format("{}{}", "xyz"[wall / 2], wall % 2 ? "max" : "min"), wall + 1, dimension_ - 1});
      FaceBlock& block = mesh_.faces.emplace_back();
      block.groups = {wall};
      for (std::size_t k = 0; k < candidates.size(); ++k) {
        const auto on_wall = [&](int n) { return pattern_.elements[k][n][wall / 2] == wall % 2 * 2; };
        for (int side = 0; side < std::ssize(sides); ++side) {
          if (!std::ranges::all_of(sides[side].nodes, on_wall)) continue;
          block.type = sides[side].type;
          candidates[k].push_back({wall, side});
        }
      }
    }
    return candidates;
  }

  /// The cells shared with lower neighbours, and the faces.
  void make_rim() {
    const std::vector<std::vector<WallFace>> candidates = make_walls();
    CellBlock& cells = mesh_.cells[0];
    LocalIndex next_shared = cells.counted;
    for_each_rim_element([&](const Triple& brick, int k) {
      const bool own = mine_.has_brick(brick);
      const auto cell = static_cast<LocalIndex>(own ? mine_.brick_index(brick) * std::ssize(candidates) + k
                                                    : next_shared++);
      LocalIndex* nodes = &cells.nodes[Offset{cell} * cells.width()];
      for (int n = 0; !own && n < cells.width(); ++n)
        nodes[n] = local_node(lattice_point(brick, pattern_.elements[k][n]));
      for (const auto [wall, side] : candidates[k]) {
        if (brick[wall / 2] != (wall % 2 ? box_.cells[wall / 2] - 1 : 0)) continue;
        const std::vector<int>& face = element_faces(box_.element)[side].nodes;
        if (!own && std::ranges::none_of(face, [&](int n) { return nodes[n] < mesh_.owned_nodes(); }))
          continue;
        FaceBlock& block = mesh_.faces[wall];
        for (const int n : face) block.nodes.push_back(nodes[n]);
        block.cells.push_back(cell);
        block.sides.push_back(side);
        block.counted += own;
      }
    });
  }

  Box box_;
  Communicator comm_;
  int dimension_;
  BrickCells pattern_;
  Triple grid_;
  Patch mine_;
  Offset overlap_ = 0;  ///< Cells held but not counted.
  Mesh mesh_;
};

/// The box with one brick in each direction that it lacks.
Box checked(Box box, int ranks) {
  const ElementTraits& element = traits(box.element);
  if (element.dimension == 0) fail("a box cannot be made of points");
  for (int d = 0; d < 3; ++d) {
    if (d >= element.dimension) {
      box.cells[d] = 1;
    } else if (box.cells[d] < 1) {
      fail("a box needs at least 1 cell along {}, not {}", "xyz"[d], box.cells[d]);
    } else if (!(box.lower[d] < box.upper[d]) || !std::isfinite(box.upper[d] - box.lower[d])) {
      fail("a box's lower {} must be less than its upper, but they are {} and {}", "xyz"[d], box.lower[d],
           box.upper[d]);
    }
  }
  // An upper bound on a rank's nodes and cells, with the overlap.
  const Triple grid = rank_grid(ranks, box.cells);
  auto most = static_cast<double>(std::max<std::size_t>(split_brick(element.shape).size(),
                                                        element.order == 1 ? 1 : 1 << element.dimension));
  for (int d = 0; d < element.dimension; ++d) most *= static_cast<double>(box.cells[d]) / grid[d] + 3;
  if (most > std::numeric_limits<LocalIndex>::max()) {
    fail<ResourceError>(
        "the box needs about {:.3g} nodes or cells on each rank, too many for its memory and "
        "32-bit indices; use fewer cells or more ranks",
        most);
  }
  return box;
}

}  // namespace

Mesh make_box(const Executor& executor, const Communicator& comm, const Box& box) {
  return BoxBuilder(checked(box, comm.size()), comm).build(executor);
}

}  // namespace linden
