#include <array>

#include "core/parallel.hpp"
#include "solve/interface/system_data.hpp"

namespace linden {
namespace {

using Point = std::array<double, 3>;

Point centroid(const Layout& layout, const RowData<double>& points) {
  Point centre{};
  for (LocalIndex row = 0; row < layout.owned(); ++row) {
    for (int axis = 0; axis < points.width; ++axis) centre[axis] += points.row(row)[axis];
  }
  comm_of(layout).all_reduce<double>(centre, Combine::sum);
  for (double& mean : centre) mean /= static_cast<double>(std::max<GlobalIndex>(layout.global(), 1));
  return centre;
}

/// A translation for each of a node's unknowns, then the rotations about the centroid. The first unknowns
/// are taken to be displacements. Of 6 unknowns in space, the last three are rotations, as in shells.
template <class T>
NearNullSpace<T> rigid_body_modes(const SystemData<T>& system, int block_size) {
  const int size = system.nodes.size, dimensions = system.points.width;
  const int rotations = dimensions == 3 && size >= 3 ? 3 : dimensions >= 2 ? 1 : 0;
  const int count = size + rotations;
  const Point centre = centroid(system.layout, system.points);
  NearNullSpace<T> modes{block_size, count, filled(Offset{system.layout.owned()} * count, T(0))};
  parallel_for(system.layout.owned(), [&](LocalIndex row) {
    const auto arm = [&](int axis) {
      return static_cast<Real<T>>(system.points.row(row)[axis] - centre[axis]);
    };
    const int component = system.nodes.component_of(system.layout, row);
    T* values = modes.values.data() + Offset{row} * count;
    values[component] = 1;
    for (int r = 0; r < rotations; ++r) {  // About z, then x, then y.
      const int from = r, to = (r + 1) % 3;
      if (component == from) values[size + r] = -arm(to);
      if (component == to) values[size + r] = arm(from);
      if (size == 6 && component == 3 + (r + 2) % 3) values[size + r] = 1;
    }
  });
  return modes;
}

}  // namespace

template <class T>
NearNullSpace<T> near_null_space_of(const LinearSystem<T>& system) {
  const SystemData<T>& data = data_of(system);
  if (const RowData<T>& given = data.near_null_space)
    return {system.block_size(), given.width, *given.values};
  if (data.points && data.nodes.size > 1) return rigid_body_modes(data, system.block_size());
  return {system.block_size()};
}

#define INSTANTIATE(T) template NearNullSpace<T> near_null_space_of(const LinearSystem<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
