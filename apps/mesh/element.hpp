#pragma once

// Reference elements, with Gmsh's node order and reference cells: lines, quadrilaterals and hexahedra
// span [-1, 1]; triangles and tetrahedra have the origin and the unit points; a prism is the triangle
// times [-1, 1]; a pyramid has the square at z = 0 and its apex at (0, 0, 1). Vertices come first.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace linden {

/// Coordinates beyond a mesh's or an element's dimension are zero.
using Point = std::array<double, 3>;

enum class ElementType : std::uint8_t {
  point1,
  line2,
  line3,
  tri3,
  tri6,
  quad4,
  quad8,
  quad9,
  tet4,
  tet10,
  hex8,
  hex20,
  hex27,
  prism6,
  pyramid5
};

enum class Shape : std::uint8_t {
  point,
  line,
  triangle,
  quadrilateral,
  tetrahedron,
  hexahedron,
  prism,
  pyramid
};

struct ElementTraits {
  ElementType type;
  std::string_view name;
  Shape shape;
  int dimension, order, nodes, vertices;

  /// Whether the map from the reference cell always has a constant Jacobian.
  constexpr bool affine() const { return nodes == dimension + 1; }
};

inline constexpr std::array<ElementTraits, 15> element_types{{
    {ElementType::point1, "point1", Shape::point, 0, 1, 1, 1},
    {ElementType::line2, "line2", Shape::line, 1, 1, 2, 2},
    {ElementType::line3, "line3", Shape::line, 1, 2, 3, 2},
    {ElementType::tri3, "tri3", Shape::triangle, 2, 1, 3, 3},
    {ElementType::tri6, "tri6", Shape::triangle, 2, 2, 6, 3},
    {ElementType::quad4, "quad4", Shape::quadrilateral, 2, 1, 4, 4},
    {ElementType::quad8, "quad8", Shape::quadrilateral, 2, 2, 8, 4},
    {ElementType::quad9, "quad9", Shape::quadrilateral, 2, 2, 9, 4},
    {ElementType::tet4, "tet4", Shape::tetrahedron, 3, 1, 4, 4},
    {ElementType::tet10, "tet10", Shape::tetrahedron, 3, 2, 10, 4},
    {ElementType::hex8, "hex8", Shape::hexahedron, 3, 1, 8, 8},
    {ElementType::hex20, "hex20", Shape::hexahedron, 3, 2, 20, 8},
    {ElementType::hex27, "hex27", Shape::hexahedron, 3, 2, 27, 8},
    {ElementType::prism6, "prism6", Shape::prism, 3, 1, 6, 6},
    {ElementType::pyramid5, "pyramid5", Shape::pyramid, 3, 1, 5, 5},
}};
inline constexpr int max_element_nodes = 27;

constexpr const ElementTraits& traits(ElementType type) { return element_types[static_cast<int>(type)]; }

/// The type of cell with this name. Throws an InputError that lists the names.
ElementType element_named(std::string_view name);

/// The first-order type of the same shape.
ElementType vertex_type(ElementType type);
/// An order of the nodes that turns the element inside out, and so changes the sign of its Jacobian.
std::vector<int> mirrored_nodes(ElementType type);

/// Where the nodes lie in the reference cell.
std::span<const Point> reference_nodes(ElementType type);
Point reference_centre(ElementType type);
/// How far `xi` lies outside the reference cell; zero or negative inside it.
double distance_outside(ElementType type, const Point& xi);

/// A side of an element, whose nodes are ordered so that its normal points out of the element: t1 x t2
/// for a surface with tangents t1 and t2, and (t_y, -t_x) for a line with tangent t. A point has no
/// order: face 0 of a line looks towards -x, and face 1 towards +x.
struct ElementFace {
  ElementType type;
  std::vector<int> nodes;
};
std::span<const ElementFace> element_faces(ElementType type);

/// The shape functions at a point, and their derivatives by the reference coordinates. Entries beyond the
/// element's nodes or dimension are zero. A pyramid's functions are rational (Bedrosian 1992).
struct ShapeFunctions {
  std::array<double, max_element_nodes> value{};
  std::array<Point, max_element_nodes> gradient{};
  std::array<std::array<Point, 3>, max_element_nodes> hessian{};
};
ShapeFunctions shape_functions(ElementType type, const Point& xi);

struct QuadraturePoint {
  Point xi;
  double weight;
};
/// A rule with positive weights and interior points that integrates polynomials of `degree` exactly: of that
/// total degree on a simplex or pyramid, and of that degree in each factor on the other shapes. Gauss points
/// of quadrilaterals and hexahedra run with the first coordinate fastest, from -1 to 1.
std::vector<QuadraturePoint> quadrature(ElementType type, int degree);

}  // namespace linden
