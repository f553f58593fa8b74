#include "mesh/gmsh_writer.hpp"
#include "mesh/refine.hpp"

namespace linden::test {
namespace {

using enum ElementType;

Mesh read_in_slices(std::string_view text) {
  const Scratch scratch;
  return read_mesh_in_slices(executor_named("cpu"), world(), scratch.put("a.msh", text));
}

TEST(MeshSlices, EveryDialectGivesTheMeshThatWasDrawn) {
  unsigned seed = 0;
  for (const ElementType type : {line3, tri3, quad9, tet4, pyramid5}) {
    for (const Dialect dialect : {Dialect{2}, Dialect{2, true}, Dialect{4}, Dialect{4, true, true, 4}}) {
      SCOPED_TRACE(++seed);
      Drawing drawing = draw_box(type, {4, 2, 1}, seed);
      drawing.stride = seed % 2 == 0 ? 1 : 2'000'000;
      const std::string text = GmshWriter(drawing, dialect).text;
      const Mesh mesh = read_in_slices(seed % 3 == 0 ? gzip(text) : text);
      expect_drawn_box(mesh);
      EXPECT_EQ(mesh.global_nodes(), drawing.nodes.size() - 1);
      for (LocalIndex node = 0; node < mesh.local_nodes(); ++node)
        EXPECT_EQ(mesh.position(node), drawing.nodes[mesh.file_order[node]]);
    }
  }
}

TEST(MeshSlices, AreSkippedAcrossTheReadersWindowAndGiveCompactParts) {
  const std::string text = GmshWriter(draw_box(quad4, {120, 120, 1}, 1), {4, true}).text;
  for (const std::string& bytes : {text, gzip(text)}) {
    const Mesh mesh = read_in_slices(bytes);
    EXPECT_EQ(mesh.global_cells(), 120 * 120);
    EXPECT_NEAR(volume(mesh), 1, 1e-12);
    EXPECT_NEAR(mesh.owned_nodes(), 121.0 * 121 / world().size(), 1);
    EXPECT_LT(mesh.halo->size(), 4 * 121);
  }
}

TEST(MeshSlices, KeepInnerSurfacesAndMarksThroughRefinement) {
  Drawing drawing = draw_box(hex8, {2, 2, 2}, 1);
  for (const int corner : {0, 1, 3, 4})  // The plane z = 1/2 of a lattice of 3 × 3 × 3 nodes.
    drawing.elements.push_back({quad4, {3}, {9 + corner, 10 + corner, 13 + corner, 12 + corner}});
  drawing.elements.push_back({point1, {4}, {13}});
  drawing.elements.push_back({point1, {5}, {27}});
  const Mesh coarse = read_in_slices(GmshWriter(drawing, {4}).text), fine = refine(coarse);
  for (const auto& [mesh, nodes] : {std::pair{&coarse, 9}, {&fine, 25}}) {
    expect_drawn_box(*mesh);
    EXPECT_EQ(world().sum(std::ssize(mesh->boundary_nodes(mesh->boundary("3")))), nodes);
    EXPECT_EQ(world().sum(std::ssize(mesh->boundary_nodes(mesh->boundary("4")))), 1);
    for (const FaceBlock& block : mesh->faces) EXPECT_EQ(block.interior, block.in(mesh->boundary("3")));
  }
  EXPECT_EQ(coarse.boundaries.size(), 4) << "the point 5 is in no cell";
}

TEST(MeshSlices, FaultsAreRefusedOnAllRanks) {
  const auto read = [](std::string_view nodes, std::string_view elements) {
    return [=] {
      read_in_slices(fmt::format(
          "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 1 1 0\n{}\n$EndNodes\n"
          "$Elements\n2\n51 2 0 1 2 3\n{}\n$EndElements\n",
          nodes, elements));
    };
  };
  EXPECT_TRUE(refuses(read("2 0 1 0", "52 2 0 1 3 2"), {"a.msh", "node 2", "twice"}));
  EXPECT_TRUE(refuses(read("4 0 1 0", "52 2 0 1 3 8"), {"a.msh", "node 8"}));
  EXPECT_TRUE(refuses(read("4 0 1 0", "52 2 0 1 3"), {"a.msh:14:", "missing"}));
  EXPECT_TRUE(refuses(read("4 2 2 0", "52 2 0 1 3 4"), {"a.msh", "element 52", "no area"}));
  EXPECT_TRUE(refuses(read("4 0 1 2", "52 2 0 1 3 4"), {"a.msh", "constant z"}));
}

TEST(MeshSlices, AFileThatIsCutShortIsRefused) {
  const std::string whole = GmshWriter(draw_box(tri3, {2, 2, 1}, 1), {4, true}).text;
  for (std::size_t cut = 0; cut < whole.find("$EndElements"); cut += 53)
    EXPECT_TRUE(refuses([&] { read_in_slices(whole.substr(0, cut)); }, {"a.msh"}));
}

}  // namespace
}  // namespace linden::test
