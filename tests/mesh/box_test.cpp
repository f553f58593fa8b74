#include "mesh/checking.hpp"

namespace linden::test {
namespace {

TEST(Box, EveryElementFillsIt) {
  for (const ElementTraits& element : cell_types()) {
    for (const std::array<std::int64_t, 3> cells : {std::array<std::int64_t, 3>{1, 1, 1}, {2, 4, 2}}) {
      SCOPED_TRACE(element.name);
      const Mesh mesh = box_of(element.type, cells, {2, 3, 5});
      expect_sound(mesh);
      const double size = std::array{2, 6, 30}[element.dimension - 1];
      EXPECT_NEAR(volume(mesh), size, 1e-12);
      const auto along_x = [](const Point&) { return Point{1, 0, 0}; };
      EXPECT_NEAR(flux(mesh, along_x, mesh.boundary("xmin")), -size / 2, 1e-12);
      EXPECT_NEAR(flux(mesh, along_x, mesh.boundary("2")), size / 2, 1e-12);
      for (const LocalIndex node : mesh.boundary_nodes(mesh.boundary("xmax")))
        EXPECT_EQ(mesh.position(node)[0], 2);
    }
  }
}

TEST(Box, HasOnlyTheNodesThatItsElementUses) {
  EXPECT_EQ(box_of(ElementType::quad8, {3, 2, 1}).global_nodes(), 7 * 5 - 6);
  EXPECT_EQ(box_of(ElementType::hex20, {2, 2, 2}).global_nodes(), 81);
  EXPECT_EQ(box_of(ElementType::pyramid5, {2, 2, 2}).global_nodes(), 27 + 8);
  EXPECT_EQ(box_of(ElementType::tet10, {2, 2, 2}).global_cells(), 48);
}

TEST(Box, ScalesAndRefusesNonsense) {
  Mesh mesh = box_of(ElementType::tri3, {2, 2, 1});
  scale(mesh, 3);
  EXPECT_NEAR(volume(mesh), 9, 1e-13);
  EXPECT_TRUE(refuses([&] { scale(mesh, 0); }, {"scale", "positive"}));
  EXPECT_TRUE(refuses([&] { mesh.boundary("left"); }, {"left", "xmin", "ymax"}));
  EXPECT_TRUE(refuses([&] { mesh.region("steel"); }, {"steel", "none"}));
  EXPECT_TRUE(refuses([] { box_of(ElementType::quad4, {2, 0, 1}); }, {"along y", "not 0"}));
  EXPECT_TRUE(refuses([] { box_of(ElementType::line2, {2, 1, 1}, {-1, 1, 1}); }, {"lower x", "-1"}));
  EXPECT_TRUE(
      refuses<ResourceError>([] { box_of(ElementType::hex8, {1 << 30, 1 << 30, 1 << 30}); }, {"too many"}));
}

}  // namespace
}  // namespace linden::test
