#pragma once

// What every mesh must satisfy, and integrals to compare with closed forms.

#include <cmath>

#include "mesh/box.hpp"
#include "mesh/geometry.hpp"
#include "support/executors.hpp"

namespace linden::test {

using namespace meshing;

inline std::span<const ElementTraits> cell_types() { return std::span(element_types).subspan(1); }

inline Mesh box_of(ElementType type, std::array<std::int64_t, 3> cells, Point upper = {1, 1, 1}) {
  return make_box(executor_named("cpu"), world(), {.element = type, .cells = cells, .upper = upper});
}

inline std::vector<Point> positions(const Mesh& mesh, std::span<const LocalIndex> nodes) {
  std::vector<Point> points;
  for (const LocalIndex node : nodes) points.push_back(mesh.position(node));
  return points;
}

/// Sums `integrand(element, shape, nodes)` over the quadrature points of a block's counted elements.
template <class Integrand>
double integrate(const Mesh& mesh, const ElementBlock& block, const Integrand& integrand) {
  double sum = 0;
  for (const auto& [xi, weight] : quadrature(block.type, traits(block.type).order == 1 ? 2 : 5)) {
    const ShapeFunctions shape = shape_functions(block.type, xi);
    for (LocalIndex e = 0; e < block.counted; ++e)
      sum += weight * integrand(e, shape, positions(mesh, block[e]));
  }
  return mesh.comm().sum(sum);
}

/// Of one region, or of all.
inline double volume(const Mesh& mesh, int region = -1) {
  double sum = 0;
  for (const CellBlock& block : mesh.cells) {
    if (region >= 0 && !block.in(region)) continue;
    sum +=
        integrate(mesh, block, [&](LocalIndex, const ShapeFunctions& shape, const std::vector<Point>& nodes) {
          const double jacobian = determinant(tangents(shape, nodes, mesh.dimension));
          EXPECT_GT(jacobian, 0);
          return jacobian;
        });
  }
  return sum;
}

/// The outward flux of `field(x)` through one boundary, or through the whole surface.
template <class Field>
double flux(const Mesh& mesh, const Field& field, int boundary = -1) {
  double sum = 0;
  for (const FaceBlock& block : mesh.faces) {
    if (boundary >= 0 ? !block.in(boundary) : block.interior) continue;
    sum += integrate(
        mesh, block, [&](LocalIndex f, const ShapeFunctions& shape, const std::vector<Point>& nodes) {
          const Tangents t = tangents(shape, nodes, 2);
          const Point normal = mesh.dimension == 1 ? Point{block.sides[f] == 0 ? -1.0 : 1.0, 0, 0}
                                                   : cross(t[0], t[mesh.dimension == 2 ? 2 : 1]);
          return dot(field(position(shape, nodes)), normal);
        });
  }
  return sum;
}

/// Each rank holds every element at its nodes, and one rank counts each: so the elements that a rank holds at
/// a node are as many as all ranks count there. Returns those counts.
inline HostVector<double> expect_complete(const Mesh& mesh, const ElementBlock& block) {
  HostVector<double> held(mesh.local_nodes(), 0.0), counted = held;
  for (LocalIndex e = 0; e < block.size(); ++e) {
    EXPECT_LT(std::ranges::min(block[e]), mesh.owned_nodes());
    for (const LocalIndex node : block[e]) {
      held.at(node) += 1;
      counted.at(node) += e < block.counted;
    }
  }
  mesh.halo->scatter_reverse(counted, [](double& mine, double theirs) { mine += theirs; });
  EXPECT_TRUE(std::equal(held.begin(), held.begin() + mesh.owned_nodes(), counted.begin()));
  return held;
}

inline void expect_sound(const Mesh& mesh) {
  std::vector<double> uses(mesh.local_nodes());
  for (const CellBlock& block : mesh.cells)
    std::ranges::transform(expect_complete(mesh, block), uses, uses.begin(), std::plus{});
  EXPECT_EQ(std::ranges::count(uses, 0), 0);
  for (const ElementBlock& block : mesh.marks) expect_complete(mesh, block);
  for (const FaceBlock& block : mesh.faces) {
    expect_complete(mesh, block);
    const CellBlock& cells = mesh.cells[block.cell_block];
    for (LocalIndex f = 0; f < block.size(); ++f) {
      const ElementFace& side = element_faces(cells.type)[block.sides[f]];
      EXPECT_EQ(side.type, block.type);
      for (int n = 0; n < block.width(); ++n) EXPECT_EQ(block[f][n], cells[block.cells[f]][side.nodes[n]]);
    }
  }
  std::vector<double> places(mesh.global_nodes());
  for (LocalIndex node = 0; node < mesh.owned_nodes(); ++node)
    places.at(mesh.file_order.empty() ? mesh.halo->global(node) : mesh.file_order[node]) += 1;
  mesh.comm().all_reduce(std::span(places), Combine::sum);
  EXPECT_EQ(std::ranges::count(places, 1), mesh.global_nodes());
  // The divergence theorem holds only if the surface is closed and looks outward.
  const double size = volume(mesh);
  const auto shifted = [](const Point& x) { return Point{x[0] + 1, x[1] + 2, x[2] + 3}; };
  EXPECT_NEAR(flux(mesh, shifted), mesh.dimension * size, 1e-11 * size);
}

}  // namespace linden::test
