#include "sparse/stencil.hpp"

#include <array>
#include <cmath>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "linden/context.hpp"
#include "sparse/assemble.hpp"
#include "sparse/capacity.hpp"
#include "sparse/grid_blocks.hpp"

namespace linden {
namespace {

class Neighbourhood {
 public:
  explicit Neighbourhood(Stencil stencil) : side_(stencil.side) {
    const int depth = stencil.dimensions() - 2;
    const bool corners = stencil.has_corners();
    for (int z = -depth; z <= depth; ++z) {
      for (int y = -1; y <= 1; ++y) {
        for (int x = -1; x <= 1; ++x) {
          if (!corners && std::abs(x) + std::abs(y) + std::abs(z) > 1) continue;
          steps_.push_back(
              {(z * side_ + y) * side_ + x, walls(x, -1, 1) | walls(y, -1, 1) << 2 | walls(z, -1, 1) << 4});
        }
      }
    }
  }

  /// Calls `visit(column)` for the node and its neighbours, in increasing order.
  template <class Visit>
  void for_each(GlobalIndex node, const Visit& visit) const {
    const GlobalIndex line = node / side_, last = side_ - 1;
    const int touched =
        walls(node % side_, 0, last) | walls(line % side_, 0, last) << 2 | walls(line / side_, 0, last) << 4;
    for (const Step& step : steps_) {
      if ((step.blocked_by & touched) == 0) visit(node + step.distance);
    }
  }

 private:
  struct Step {
    GlobalIndex distance;
    int blocked_by;  ///< Two bits for each axis: the lower wall and the upper.
  };
  static int walls(GlobalIndex at, GlobalIndex lower, GlobalIndex upper) {
    return int{at == lower} | int{at == upper} << 1;
  }

  GlobalIndex side_;
  std::vector<Step> steps_;
};

template <class T>
Layout natural_layout(const Executor& executor, const Communicator& comm, Stencil stencil) {
  require_valid(stencil);
  require_capacity(comm, fmt::format("stencil:{}:{}", stencil.points, stencil.side), stencil.rows(),
                   stencil.rows() * stencil.points * (sizeof(T) + sizeof(GlobalIndex) + sizeof(LocalIndex)));
  return even_layout(executor, comm, std::llround(stencil.rows()));
}

const Executor& executor_for(const Context& context, Stencil stencil) {
  return executor_for(context, std::llround(std::clamp(stencil.rows(), 0.0, 1e18)));
}

/// Row i is that of the node `node_of(i)`, and `column_of` numbers a node.
template <class T, class NodeOf, class ColumnOf>
GlobalRows<T> make_rows(const Layout& layout, Stencil stencil, const NodeOf& node_of,
                        const ColumnOf& column_of) {
  const Neighbourhood neighbourhood(stencil);
  GlobalRows<T> rows;
  comm_of(layout).together([&] {
    rows.offsets.resize(layout.owned() + 1);
    parallel_for(layout.owned(), [&](LocalIndex row) {
      Offset length = 0;
      neighbourhood.for_each(node_of(row), [&](GlobalIndex /*column*/) { ++length; });
      rows.offsets[row + 1] = length;
    });
    rows.columns.resize(accumulate_offsets(rows.offsets));
    rows.values.resize(rows.columns.size());
    for_each_row(rows.offsets, [&](LocalIndex row) {
      const GlobalIndex node = node_of(row);
      Offset k = rows.offsets[row];
      neighbourhood.for_each(node, [&](GlobalIndex column) {
        rows.columns[k] = column_of(column);
        rows.values[k++] = static_cast<Real<T>>(column == node ? stencil.points - 1 : -1);
      });
    });
  });
  return rows;
}

template <class T>
Matrix<T> in_natural_order(const Layout& layout, Stencil stencil) {
  const auto node_of = [first = layout.first()](LocalIndex row) { return first + row; };
  return make_matrix(layout, layout, make_rows<T>(layout, stencil, node_of, std::identity()));
}

}  // namespace

void require_valid(Stencil stencil) {
  constexpr std::array known{5, 7, 9, 27};
  if (std::find(known.begin(), known.end(), stencil.points) == known.end())
    fail("a stencil has 5, 7, 9 or 27 points, not {}", stencil.points);
  if (stencil.side < 1) fail("a stencil's side must be at least 1, not {}", stencil.side);
}

template <class T>
Matrix<T> make_stencil(const Context& context, Stencil stencil) {
  return in_natural_order<T>(natural_layout<T>(executor_for(context, stencil), comm_of(context), stencil),
                             stencil);
}

BlockStencil make_block_stencil(const Context& context, Stencil stencil) {
  return make_block_stencil(executor_for(context, stencil), comm_of(context), stencil);
}

BlockStencil make_block_stencil(const Executor& executor, const Communicator& comm, Stencil stencil) {
  const Layout natural = natural_layout<double>(executor, comm, stencil);
  const GridBlocks blocks(stencil.dimensions(), stencil.side, comm.size());
  if (blocks.are_slabs()) return {in_natural_order<double>(natural, stencil)};
  const std::vector<GlobalIndex> nodes = blocks.nodes(comm.rank());
  Redistribution renumbering(natural, nodes);
  const Layout layout = renumbering.to();
  GlobalRows<double> rows = make_rows<double>(
      layout, stencil, [&](LocalIndex row) { return nodes[row]; },
      [&](GlobalIndex node) { return blocks.number(node); });
  sort_and_merge(rows);
  return {make_matrix(layout, layout, std::move(rows)), std::move(renumbering)};
}

#define INSTANTIATE(T) template Matrix<T> make_stencil<T>(const Context&, Stencil);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
