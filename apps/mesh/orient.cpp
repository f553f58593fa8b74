#include <cmath>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "mesh/whole.hpp"

namespace linden::meshing {
namespace {

/// The sign of the Jacobian, or 0 if the rounding of coordinates as large as `reach` could change it. An
/// element that is not in a flat mesh has no orientation, and gets 1.
int jacobian_sign(const Tangents& t, int dimension, bool flat, double reach) {
  const double size =
      flat ? determinant(t)
           : std::sqrt(dimension == 1 ? dot(t[0], t[0]) : dot(cross(t[0], t[1]), cross(t[0], t[1])));
  Point length{1, 1, 1};
  for (int d = 0; d < dimension; ++d) length[d] = std::abs(t[d][0]) + std::abs(t[d][1]) + std::abs(t[d][2]);
  double sensitivity = 0;
  for (int d = 0; d < dimension; ++d) sensitivity += length[(d + 1) % 3] * length[(d + 2) % 3];
  const double noise = 4 * std::numeric_limits<double>::epsilon() * reach * sensitivity;
  return size > noise ? 1 : size < -noise ? -1 : 0;
}

void orient_block(const WholeMesh& whole, CellBlock& block) {
  const ElementTraits& element = traits(block.type);
  // The Jacobian is checked at quadrature points, so a concave corner alone is accepted.
  std::vector<ShapeFunctions> samples;
  for (const QuadraturePoint& point : quadrature(block.type, element.affine() ? 1 : 2 * element.order))
    samples.push_back(shape_functions(block.type, point.xi));
  const std::vector<int> mirror = mirrored_nodes(block.type);

  parallel_for(block.size(), [&](LocalIndex cell) {
    LocalIndex* nodes = &block.nodes[Offset{cell} * element.nodes];
    const Point& origin = whole.nodes[nodes[0]];
    const auto refuse = [&](std::string_view cause) {
      fail("element {} (a {} at {:g}, {:g}, {:g}) is degenerate: {}", block.tags[cell], element.name,
           origin[0], origin[1], origin[2], cause);
    };
    std::array<Point, max_element_nodes> x;
    double reach = 0;
    for (int n = 0; n < element.nodes; ++n) {
      if (std::find(nodes, nodes + n, nodes[n]) != nodes + n) refuse("it has the same node twice");
      x[n] = difference(whole.nodes[nodes[n]], origin);
      for (int d = 0; d < (whole.flat ? element.dimension : 3); ++d)
        reach = std::max(reach, std::abs(whole.nodes[nodes[n]][d]));
    }
    int signs = 0;
    for (const ShapeFunctions& shape : samples) {
      const Tangents t = tangents(shape, std::span(x).first(element.nodes), element.dimension);
      const int sign = jacobian_sign(t, element.dimension, whole.flat, reach);
      if (sign == 0)
        refuse(std::array{"it has no length", "it has no area", "it has no volume"}[element.dimension - 1]);
      signs += sign;
    }
    if (std::abs(signs) != std::ssize(samples)) refuse("it folds over itself, so its Jacobian changes sign");
    for (int n = 0; signs < 0 && n < element.nodes; ++n) {
      if (n < mirror[n]) std::swap(nodes[n], nodes[mirror[n]]);
    }
  });
}

}  // namespace

void orient_cells(WholeMesh& whole) {
  for (CellBlock& block : whole.mesh.cells) orient_block(whole, block);
}

}  // namespace linden::meshing
