#include "core/hash.hpp"
#include "core/text.hpp"
#include "mesh/gmsh_writer.hpp"
#include "mesh/refine.hpp"

namespace linden::test {
namespace {

using enum ElementType;

constexpr std::array<Dialect, 7> dialects{
    {{2}, {2, true}, {2, true, true}, {4}, {4, true}, {4, true, true}, {4, true, false, 4}}};

/// The unit square as two triangles. Line 14 is the first element.
constexpr std::string_view square = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$Nodes
4
1 0 0 0
2 1 0 0
3 1 1 0
4 0 1 0
$EndNodes

$Elements
2
51 2 2 1 1 1 2 3
52 2 2 1 1 1 3 4
$EndElements
)";

std::string replaced(std::string_view original, std::string_view from, std::string_view to) {
  std::string text(original);
  for (std::size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

testing::AssertionResult refuses_edit(std::string_view from, std::string_view to,
                                      std::initializer_list<std::string_view> words) {
  return refuses([&] { read_text(replaced(square, from, to)); }, words);
}

TEST(Gmsh, EveryElementReadsBackInEveryDialect) {
  unsigned seed = 0;
  for (const ElementTraits& element : cell_types()) {
    for (const Dialect& dialect : dialects) {
      SCOPED_TRACE(fmt::format("{}, seed {}", element.name, ++seed));
      Drawing drawing = draw_box(element.type, {2, 1 + seed % 2, 1}, seed);
      drawing.stride = std::array{1, 3, 2'000'000}[seed % 3];
      const Mesh mesh = read_drawing(drawing, dialect);
      expect_drawn_box(mesh);
      EXPECT_EQ(mesh.global_nodes(), drawing.nodes.size() - 1);
      for (LocalIndex node = 0; node < mesh.local_nodes(); ++node)
        EXPECT_EQ(mesh.position(node), drawing.nodes[mesh.file_order[node]]);
    }
  }
}

TEST(Gmsh, ForgivesWhatEditorsDo) {
  for (const std::string& text :
       {replaced(square, "\n", "\r\n"), replaced(square, "\n", "\r"), replaced(square, "\n", " \n\n\t"),
        replaced(square, " ", "\t "), "\xef\xbb\xbf" + std::string(square), gzip(square), lower_case(square),
        replaced(square, " 0\n", " 0\r"),
        "$Comments\n$Nodes\n$EndComments\n" + std::string(square.substr(0, square.size() - 1))}) {
    EXPECT_NEAR(volume(read_text(text)), 1, 1e-15);
  }
}

TEST(Gmsh, RefusesAnEndlessLine) {
  EXPECT_TRUE(refuses_edit("2.2", std::string(17 << 20, '2'), {"a.msh:2:", "longer than 16 MiB"}));
}

TEST(Gmsh, NamesTheLineAndTheCause) {
  EXPECT_TRUE(refuses_edit("2.2", "4", {"a.msh:2:", "version 4 ", "4.1"}));
  EXPECT_TRUE(refuses_edit("2 1 0 0", "2 1,5 0 0", {"a.msh:7:", "1,5"}));
  EXPECT_TRUE(refuses_edit("3 1 1 0", "2 1 1 0", {"a.msh:8:", "node 2", "twice"}));
  EXPECT_TRUE(refuses_edit("4 0 1 0", "4 0 nan 0", {"a.msh:9:", "finite"}));
  EXPECT_TRUE(refuses_edit("$Nodes\n4", "$Nodes\n3", {"a.msh:9:", "$EndNodes"}));
  EXPECT_TRUE(refuses_edit("$Nodes\n4", "$Nodes\n999999999999", {"a.msh:10:", "$EndNodes"}));
  EXPECT_TRUE(refuses_edit("1 2 3\n", "1 2 8\n", {"a.msh:14:", "element 51", "node 8"}));
  EXPECT_TRUE(refuses_edit("1 2 3\n", "1 2\n", {"a.msh:14:", "missing"}));
  EXPECT_TRUE(refuses_edit("1 2 3\n", "1 2 3 4\n", {"a.msh:14:", "should end"}));
  EXPECT_TRUE(refuses_edit("52 2", "52 21", {"a.msh:15:", "type 21", "order"}));
  EXPECT_TRUE(refuses_edit("$EndElements\n", "", {"a.msh:15:", "cut short"}));
  EXPECT_TRUE(refuses_edit("Elements", "Other", {"a.msh", "no cells"}));
  EXPECT_TRUE(refuses_edit("3 1 1 0", "3 1 1 2", {"a.msh", "constant z", "0 to 2"}));
  EXPECT_TRUE(refuses([] { read_text(""); }, {"a.msh", "not a Gmsh mesh"}));
}

TEST(Gmsh, RefusesDegenerateCellsByTag) {
  EXPECT_TRUE(refuses_edit("4 0 1 0", "4 0.3 0.3 0", {"a.msh", "element 52", "no area"}));
  EXPECT_TRUE(refuses_edit("1 3 4", "1 3 3", {"element 52", "same node twice"}));
  const Drawing bow_tie{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}}, {{quad4, {}, {0, 1, 2, 3}}}};
  EXPECT_TRUE(refuses([&] { read_drawing(bow_tie); }, {"element 1", "folds"}));
  const Drawing rounded{{{100.1, 0.1, 0}, {100.2, 0.2, 0}, {100.7, 0.7, 0}}, {{tri3, {}, {0, 1, 2}}}};
  EXPECT_TRUE(refuses([&] { read_drawing(rounded); }, {"no area"}));
  const Drawing thin{{{0, 0, 4}, {1e-6, 0, 4}, {0, 1e-15, 4}}, {{tri3, {}, {0, 1, 2}}}};
  const Mesh mesh = read_drawing(thin);
  EXPECT_NEAR(volume(mesh), 5e-22, 1e-35);
  EXPECT_EQ(mesh.offset[2], 4);
}

TEST(Gmsh, ADamagedFileIsReadOrRefused) {
  const Drawing drawing = draw_box(tri3, {2, 1, 1}, 1);
  std::uint64_t seed = 0;
  for (const Dialect& dialect : dialects) {
    const std::string whole = GmshWriter(drawing, dialect).text;
    for (int trial = 0; trial < 12; ++trial) {
      const std::size_t cut = mix(++seed) % whole.find("$EndElements");
      EXPECT_TRUE(refuses([&] { read_text(whole.substr(0, cut)); }, {"a.msh"}));
      std::string damaged = whole;
      damaged[cut] = static_cast<char>(mix(~seed));
      try {
        EXPECT_GT(read_text(damaged).global_cells(), 0);
      } catch (const InputError& error) {
        EXPECT_NE(std::string_view(error.what()).find("a.msh"), std::string_view::npos);
      }
    }
  }
}

/// A cube with a pyramid on top, a prism at its side and a tetrahedron on the pyramid.
Drawing house() {
  return {{{0, 0, 0},
           {1, 0, 0},
           {1, 1, 0},
           {0, 1, 0},
           {0, 0, 1},
           {1, 0, 1},
           {1, 1, 1},
           {0, 1, 1},
           {0.5, 0.5, 2},
           {2, 0, 0},
           {2, 1, 0},
           {0.5, 0, 2},
           {7, 7, 7}},
          {{hex8, {1}, {0, 1, 2, 3, 4, 5, 6, 7}},
           {pyramid5, {2}, {4, 5, 6, 7, 8}},
           {prism6, {}, {1, 9, 5, 2, 10, 6}},
           {tet4, {2}, {4, 5, 8, 11}},
           {quad4, {1}, {4, 5, 6, 7}},
           {line2, {1}, {0, 1}},
           {point1, {5}, {8}},
           {point1, {6}, {12}}},
          "2 1 \"ceiling\"\n1 1 \"sill\"\n0 6 \"centre\"\n3 1 \"room\"\n3 2 \"room\"\n"};
}

TEST(Gmsh, MixesElementsAndKeepsInnerSurfacesCurvesAndPoints) {
  Mesh mesh = read_drawing(house(), {4});
  for (const std::int64_t edges : {1, 2, 4}) {
    expect_sound(mesh);
    EXPECT_NEAR(volume(mesh), 1 + 1.0 / 3 + 0.5 + 1.0 / 12, 1e-13);
    const auto nodes_on = [&](const char* name) {
      return world().sum(std::ssize(mesh.boundary_nodes(mesh.boundary(name))));
    };
    EXPECT_EQ(mesh.boundary("1"), mesh.boundary("ceiling"));
    EXPECT_EQ(nodes_on("ceiling"), (edges + 1) * (edges + 1));
    EXPECT_EQ(nodes_on("sill"), edges + 1);
    EXPECT_EQ(nodes_on("5"), 1);
    for (const FaceBlock& block : mesh.faces) EXPECT_EQ(block.interior, block.in(mesh.boundary("ceiling")));
    if (edges < 4) mesh = refine(mesh);
  }
  EXPECT_TRUE(refuses([&] { mesh.boundary("centre"); }, {"centre", "ceiling", "sill"}));
  EXPECT_TRUE(refuses([&] { mesh.region("room"); }, {"more than one", "1 and 2"}));
  EXPECT_TRUE(refuses([&] { mesh.field("flow"); }, {"flow", "wind"}));
}

TEST(Gmsh, RanksGetCompactPartsAndNeighboursStayClose) {
  const Mesh mesh = read_drawing(draw_box(quad4, {40, 40, 1}, 1));
  expect_drawn_box(mesh);
  EXPECT_LT(mesh.owned_nodes(), 1.1 * 41 * 41 / world().size());
  EXPECT_LT(mesh.halo->size(), 130);
  double path = 0;
  for (LocalIndex node = 1; node < mesh.owned_nodes(); ++node) {
    const Point step = difference(mesh.position(node), mesh.position(node - 1));
    path += std::sqrt(dot(step, step));
  }
  EXPECT_LT(world().sum(path), 1.5 * 41);
}

}  // namespace
}  // namespace linden::test
