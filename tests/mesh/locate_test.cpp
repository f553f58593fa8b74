#include "mesh/locate.hpp"

#include <numbers>

#include "core/hash.hpp"
#include "mesh/gmsh_writer.hpp"

namespace linden::test {
namespace {

/// A linear field is interpolated exactly on any cell, so it shows whether the reference point is right.
double linear(const Point& x) { return 1 + x[0] - 2 * x[1] + 3 * x[2]; }

std::vector<double> sample(const Mesh& mesh, const std::vector<Point>& points) {
  std::vector<double> values(mesh.local_nodes());
  for (LocalIndex node = 0; node < mesh.local_nodes(); ++node) values[node] = linear(mesh.position(node));
  return interpolate(mesh, locate(mesh, points), values);
}

TEST(Locate, FindsPointsInDistortedCellsAndAtTheirNodes) {
  for (const ElementTraits& element : cell_types()) {
    Drawing drawing = draw_box(element.type, {2, 2, 2}, 1);
    std::uint64_t seed = 0;
    for (Point& x : drawing.nodes) {
      for (int d = 0; d < element.dimension; ++d) x[d] += 0.15 * x[d] * (1 - x[d]) * noise(++seed);
    }
    std::vector<Point> points(drawing.nodes.begin(), drawing.nodes.end() - 1);
    for (int k = 0; k < 30; ++k) {
      Point& x = points.emplace_back();
      for (int d = 0; d < element.dimension; ++d) x[d] = noise(++seed);
    }
    const std::vector<double> found = sample(read_drawing(drawing), points);
    for (std::size_t p = 0; p < points.size(); ++p)
      EXPECT_NEAR(found[p], linear(points[p]), 1e-10) << element.name;
  }
}

TEST(Locate, ForgivesOnlyRoundingAroundABox) {
  const std::vector<double> found =
      sample(box_of(ElementType::tri3, {3, 3, 1}),
             {{1 + 1e-12, 0.5, 0}, {1.001, 0.5, 0}, {std::nan(""), 0, 0}, {-1e300, 0, 0}});
  EXPECT_NEAR(found[0], 1, 1e-11);
  EXPECT_TRUE(std::isnan(found[1]) && std::isnan(found[2]) && std::isnan(found[3]));
}

TEST(Locate, TakesAPointOfACurvedWallToTheNearestCell) {
  constexpr double step = std::numbers::pi / 12;
  const auto on_circle = [](double radius, double angle) {
    return Point{radius * std::cos(angle), radius * std::sin(angle), 0};
  };
  Drawing drawing = draw_box(ElementType::tri3, {6, 1, 1}, 1);
  for (Point& x : drawing.nodes) x = on_circle(1 + 1e-3 * x[1], 6 * step * x[0]);
  const std::vector<double> found =
      sample(read_drawing(drawing), {on_circle(1.001, step / 2), on_circle(1.05, step / 2)});
  EXPECT_NEAR(found[0], linear(on_circle(1.001 * std::cos(step / 2), step / 2)), 1e-12);
  EXPECT_TRUE(std::isnan(found[1]));
}

}  // namespace
}  // namespace linden::test
