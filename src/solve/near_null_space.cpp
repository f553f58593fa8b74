#include "solve/near_null_space.hpp"

#include <array>
#include <numeric>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace linden {
namespace {

using Point = std::array<double, 3>;

/// The points of the nodes [first, last), about the centroid of all.
std::vector<Point> centred_points(const Vector<double>& coordinates, GlobalIndex first, GlobalIndex last) {
  const Layout& nodes = coordinates.layout();
  const std::vector<double> given = coordinates.to_host();
  std::vector<GlobalIndex> wanted(last - first);
  std::iota(wanted.begin(), wanted.end(), first);
  const auto halo = make_halo(nodes, std::move(wanted));
  HostVector<Point> points(halo->extent(), Point{});
  Point centre{};
  for (std::size_t k = 0; k < given.size(); ++k)
    centre[k / nodes.owned()] += given[k] / static_cast<double>(nodes.global());
  comm_of(nodes).all_reduce<double>(centre, Combine::sum);
  if (!std::isfinite(centre[0] + centre[1] + centre[2]))
    fail("the coordinates hold a number that is not finite");
  for (std::size_t k = 0; k < given.size(); ++k)
    points[k % nodes.owned()][k / nodes.owned()] = given[k] - centre[k / nodes.owned()];
  halo->spread(points);
  std::vector<Point> result(last - first);
  for (GlobalIndex node = first; node < last; ++node) result[node - first] = points[halo->local(node)];
  return result;
}

/// A constant in each of a node's unknowns, then the rotations if the first unknowns are
/// displacements. With 3 unknowns in a plane the third is of another kind, with 6 in space the
/// last three are rotations, as in shells.
template <class T>
NearNullSpace<T> rigid_motions(const Layout& layout, const Vector<double>& coordinates, int size) {
  const int dimensions = coordinates.columns();
  const int rotations = dimensions == 3 && size >= 3 ? 3 : dimensions >= 2 ? 1 : 0, count = size + rotations;
  const GlobalIndex first = layout.first() / size;
  const std::vector<Point> points =
      centred_points(coordinates, first, (layout.first() + layout.owned() + size - 1) / size);
  NearNullSpace<T> modes{size, count, filled(Offset{layout.owned()} * count, T(0))};
  parallel_for(layout.owned(), [&](LocalIndex row) {
    const Point& point = points[(layout.first() + row) / size - first];
    const auto unknown = static_cast<int>((layout.first() + row) % size);
    T* values = modes.values.data() + Offset{row} * count;
    values[unknown] = 1;
    for (int r = 0; r < rotations; ++r) {  // About z, then x, then y.
      const int from = r, to = (r + 1) % 3;
      if (unknown == from) values[size + r] = static_cast<Real<T>>(-point[to]);
      if (unknown == to) values[size + r] = static_cast<Real<T>>(point[from]);
      if (size == 6 && unknown == 3 + (r + 2) % 3) values[size + r] = 1;
    }
  });
  return modes;
}

}  // namespace

template <class T>
NearNullSpace<T> near_null_space(const Layout& layout, const SolverHints<T>& hints) {
  NearNullSpace<T> modes;
  if (const auto& coordinates = hints.coordinates) {
    const GlobalIndex nodes = coordinates->layout().global();
    if (coordinates->columns() > 3)
      fail("the coordinates have {} columns; give one for each of 1 to 3 dimensions", coordinates->columns());
    if (nodes == 0 || layout.global() % nodes != 0 || layout.global() / nodes > 32) {
      fail(
          "the coordinates have {} rows, one for each node, but the matrix's {} rows are not 1 to 32 for "
          "each",
          nodes, layout.global());
    }
    modes.block_size = static_cast<int>(layout.global() / nodes);
    if (modes.block_size > 1 && !hints.near_null_space)
      return rigid_motions<T>(layout, *coordinates, modes.block_size);
  }
  if (const auto& given = hints.near_null_space) {
    require_layout("the near-null space", given->layout(), layout);
    const std::vector<T> columns = given->to_host();
    if (comm_of(layout).any(!std::all_of(columns.begin(), columns.end(), is_finite<T>))) {
      fail("the near-null space holds a number that is not finite");
    }
    modes.count = given->columns();
    modes.values.resize(columns.size());
    parallel_for(std::ssize(columns), [&](Offset k) {
      modes.values[k] = columns[k % modes.count * layout.owned() + k / modes.count];
    });
  }
  return modes;
}

#define INSTANTIATE(T) template NearNullSpace<T> near_null_space(const Layout&, const SolverHints<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
