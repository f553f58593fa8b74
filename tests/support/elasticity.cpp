#include "support/elasticity.hpp"

#include <array>

#include "core/hash.hpp"

namespace linden::test {

Truss cantilever(int nx, int ny, int nz) {
  const int dimensions = nz > 1 ? 3 : 2, nodes = nx * ny * nz;
  const auto cell = [&](int node) { return std::array{node / (ny * nz), node / nz % ny, node % nz}; };
  const auto position = [&](int node, int axis) { return cell(node)[axis] + 0.2 * noise(3 * node + axis); };
  Truss truss{{dimensions * nodes, dimensions * nodes, {}}, {}};
  for (int axis = 0; axis < dimensions; ++axis) {
    for (int node = 0; node < nodes; ++node) truss.coordinates.emplace_back(position(node, axis));
  }
  const auto add_bar = [&](int from, int to) {
    for (int k = 0; k < dimensions * dimensions; ++k) {
      const int i = k / dimensions, j = k % dimensions;
      const double stiffness = (position(to, i) - position(from, i)) * (position(to, j) - position(from, j));
      truss.stiffness.add(dimensions * from + i, dimensions * from + j, stiffness);
      truss.stiffness.add(dimensions * from + i, dimensions * to + j, -stiffness);
    }
  };
  for (int node = 0; node < nodes; ++node) {
    const auto [x, y, z] = cell(node);
    for (int k = 0; k < 27; ++k) {
      const int i = x + k / 9 - 1, j = y + k / 3 % 3 - 1, l = z + k % 3 - 1;
      if (k != 13 && i >= 0 && i < nx && j >= 0 && j < ny && l >= 0 && l < nz)
        add_bar(node, (i * ny + j) * nz + l);
    }
    for (int i = 0; i < dimensions && x == 0; ++i)
      truss.stiffness.add(dimensions * node + i, dimensions * node + i, 10);
  }
  return truss;
}

}  // namespace linden::test
