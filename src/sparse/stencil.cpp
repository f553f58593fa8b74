#include "sparse/stencil.hpp"

#include <array>
#include <cmath>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "linden/context.hpp"
#include "sparse/capacity.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

int dimensions(Stencil stencil) { return stencil.points == 5 || stencil.points == 9 ? 2 : 3; }

class Neighbourhood {
 public:
  explicit Neighbourhood(Stencil stencil) : side_(stencil.side) {
    const int depth = dimensions(stencil) - 2;
    const bool corners = stencil.points == 9 || stencil.points == 27;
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

}  // namespace

template <class T>
Matrix<T> make_stencil(const Context& context, Stencil stencil) {
  constexpr std::array known{5, 7, 9, 27};
  if (std::find(known.begin(), known.end(), stencil.points) == known.end())
    fail("a stencil has 5, 7, 9 or 27 points, not {}", stencil.points);
  if (stencil.side < 1) fail("a stencil's side must be at least 1, not {}", stencil.side);
  const double size = std::pow(stencil.side, dimensions(stencil));
  require_capacity(context.comm(), fmt::format("stencil:{}:{}", stencil.points, stencil.side), size,
                   size * stencil.points * (sizeof(T) + sizeof(GlobalIndex) + sizeof(LocalIndex)));

  const Layout layout = Layout::even(context, std::llround(size));
  const Neighbourhood neighbourhood(stencil);
  GlobalRows<T> rows;
  layout.comm().together([&] {
    rows.offsets.resize(layout.owned() + 1);
    parallel_for(layout.owned(), [&](LocalIndex row) {
      Offset length = 0;
      neighbourhood.for_each(layout.first() + row, [&](GlobalIndex /*column*/) { ++length; });
      rows.offsets[row + 1] = length;
    });
    rows.columns.resize(accumulate_offsets(rows.offsets));
    rows.values.resize(rows.columns.size());
    for_each_row(rows.offsets, [&](LocalIndex row) {
      const GlobalIndex node = layout.first() + row;
      Offset k = rows.offsets[row];
      neighbourhood.for_each(node, [&](GlobalIndex column) {
        rows.columns[k] = column;
        rows.values[k++] = static_cast<Real<T>>(column == node ? stencil.points - 1 : -1);
      });
    });
  });
  return make_matrix(layout, layout, std::move(rows));
}

#define INSTANTIATE(T) template Matrix<T> make_stencil<T>(const Context&, Stencil);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
