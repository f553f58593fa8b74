#include "mesh/refine.hpp"

#include "mesh/gmsh_writer.hpp"

namespace linden::test {
namespace {

/// Bends the box, with a map that second-order elements follow exactly.
Point bent(const Point& x) { return {x[0] + 0.3 * x[1] * (1 - x[1]), x[1] + 0.2 * x[2] * x[2], x[2]}; }

Mesh bent_box(ElementType type) {
  Drawing drawing = draw_box(type, {2, 1, 1}, 5);
  for (Point& x : drawing.nodes) x = bent(x);
  return read_drawing(drawing);
}

TEST(Refine, KeepsGroupsFieldsAndTheFilesNodes) {
  for (const ElementTraits& element : cell_types()) {
    SCOPED_TRACE(element.name);
    const Drawing drawing = draw_box(element.type, {2, 1, 1}, 3);
    const Mesh coarse = read_drawing(drawing), fine = refine(coarse);
    expect_drawn_box(fine);
    const bool pyramids = element.shape == Shape::pyramid;
    EXPECT_EQ(fine.global_cells(), coarse.global_cells() * (pyramids ? 10 : 1 << element.dimension));
    // Equal counts show that neighbours share their new nodes.
    EXPECT_EQ(fine.global_nodes(), box_of(element.type, {4, 2, 2}).global_nodes());
    for (LocalIndex node = 0; node < fine.local_nodes(); ++node) {
      if (fine.file_order[node] >= coarse.global_nodes()) continue;
      EXPECT_EQ(fine.position(node), drawing.nodes[fine.file_order[node]]);
    }
  }
}

TEST(Refine, TetrahedraKeepTheirShape) {
  const Mesh mesh = refine(refine(box_of(ElementType::tet4, {1, 2, 1}, {1, 2, 1})));
  expect_sound(mesh);
  double longest = 0;
  for (LocalIndex cell = 0; cell < mesh.cells[0].size(); ++cell) {
    const std::vector<Point> corners = positions(mesh, mesh.cells[0][cell]);
    for (const Point& a : corners) {
      for (const Point& b : corners) longest = std::max(longest, dot(difference(a, b), difference(a, b)));
    }
  }
  EXPECT_DOUBLE_EQ(world().max(longest), 3.0 / 16);
}

TEST(Refine, CurvedCellsFollowTheirGeometry) {
  for (const ElementType type :
       {ElementType::tri6, ElementType::quad8, ElementType::quad9, ElementType::tet10, ElementType::hex20}) {
    const Mesh fine = refine(bent_box(type));
    for (const LocalIndex node : fine.boundary_nodes(fine.boundary("inlet"))) {
      const auto [x, y, z] = fine.position(node);
      if (z != 0) continue;
      EXPECT_NEAR(x, 0.3 * y * (1 - y), 1e-15) << traits(type).name;
    }
    EXPECT_NEAR(volume(fine), volume(bent_box(type)), 1e-13);
  }
}

}  // namespace
}  // namespace linden::test
