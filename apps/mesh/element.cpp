#include "mesh/element.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/fail.hpp"

namespace linden {
namespace {

using Vertices = std::vector<int>;

/// A shape's vertices, the sets of them whose centres are its further nodes, and its faces.
struct Outline {
  std::vector<Point> vertices;
  std::vector<Vertices> centres, faces;
};

Outline outline(Shape shape) {
  // clang-format off
  switch (shape) {
    case Shape::point:
      return {{{0, 0, 0}}, {}, {}};
    case Shape::line:
      return {{{-1, 0, 0}, {1, 0, 0}}, {{0, 1}}, {{0}, {1}}};
    case Shape::triangle:
      return {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, {{0, 1}, {1, 2}, {2, 0}}, {{0, 1}, {1, 2}, {2, 0}}};
    case Shape::quadrilateral:
      return {{{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}},
              {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 1, 2, 3}},
              {{0, 1}, {1, 2}, {2, 3}, {3, 0}}};
    case Shape::tetrahedron:
      return {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
              {{0, 1}, {1, 2}, {2, 0}, {0, 3}, {2, 3}, {1, 3}},
              {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}};
    case Shape::hexahedron:
      return {{{-1, -1, -1}, {1, -1, -1}, {1, 1, -1}, {-1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {1, 1, 1}, {-1, 1, 1}},
              {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3}, {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7},
               {0, 1, 2, 3}, {0, 1, 4, 5}, {0, 3, 4, 7}, {1, 2, 5, 6}, {2, 3, 6, 7}, {4, 5, 6, 7},
               {0, 1, 2, 3, 4, 5, 6, 7}},
              {{0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3}, {1, 2, 6, 5}, {2, 3, 7, 6}, {4, 5, 6, 7}}};
    case Shape::prism:
      return {{{0, 0, -1}, {1, 0, -1}, {0, 1, -1}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}}, {},
              {{0, 2, 1}, {3, 4, 5}, {0, 1, 4, 3}, {0, 3, 5, 2}, {1, 2, 5, 4}}};
    case Shape::pyramid:
      return {{{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}, {0, 0, 1}}, {},
              {{0, 1, 4}, {3, 0, 4}, {1, 2, 4}, {2, 3, 4}, {0, 3, 2, 1}}};
  }
  // clang-format on
  return {};
}

Point centre_of(std::span<const Point> points, const Vertices& chosen) {
  Point sum{};
  for (const int v : chosen) {
    for (int d = 0; d < 3; ++d) sum[d] += points[v][d];
  }
  for (double& x : sum) x /= static_cast<double>(chosen.size());
  return sum;
}

/// The index of the node at `xi`, or their count if there is none. All positions are exact in binary.
int node_at(std::span<const Point> nodes, const Point& xi) {
  return static_cast<int>(std::ranges::find(nodes, xi) - nodes.begin());
}

ElementFace make_face(std::span<const Point> nodes, int dimension, const Vertices& corners) {
  const auto has_corners = [&](const ElementTraits& face) {
    return face.dimension == dimension && face.vertices == std::ssize(corners);
  };
  ElementFace face{.nodes = corners};
  for (Vertices centre : outline(std::ranges::find_if(element_types, has_corners)->shape).centres) {
    for (int& v : centre) v = corners[v];
    const int node = node_at(nodes, centre_of(nodes, centre));
    if (node < std::ssize(nodes)) face.nodes.push_back(node);
  }
  face.type = std::ranges::find_if(element_types, [&](const ElementTraits& candidate) {
                return has_corners(candidate) && candidate.nodes == std::ssize(face.nodes);
              })->type;
  return face;
}

struct Reference {
  std::vector<Point> nodes;
  std::vector<ElementFace> faces;
};

const Reference& reference(ElementType type) {
  static const auto all = [] {
    std::vector<Reference> made;
    for (const ElementTraits& element : element_types) {
      const Outline shape = outline(element.shape);
      Reference& next = made.emplace_back(Reference{.nodes = shape.vertices});
      for (int k = 0; k < element.nodes - element.vertices; ++k)
        next.nodes.push_back(centre_of(shape.vertices, shape.centres[k]));
      for (const Vertices& corners : shape.faces)
        next.faces.push_back(make_face(next.nodes, element.dimension - 1, corners));
    }
    return made;
  }();
  return all[static_cast<int>(type)];
}

}  // namespace

ElementType element_named(std::string_view name) {
  std::string names;
  for (const ElementTraits& element : std::span(element_types).subspan(1)) {
    if (element.name == name) return element.type;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", element.name);
  }
  fail("there is no element \"{}\"; the elements are {}", name, names);
}

ElementType vertex_type(ElementType type) {
  return std::ranges::find(element_types, traits(type).shape, &ElementTraits::shape)->type;
}

std::vector<int> mirrored_nodes(ElementType type) {
  std::vector<int> order;
  for (const auto& [x, y, z] : reference_nodes(type)) {
    const Point image = traits(type).dimension == 1 ? Point{-x, y, z} : Point{y, x, z};
    order.push_back(node_at(reference_nodes(type), image));
  }
  return order;
}

std::span<const Point> reference_nodes(ElementType type) { return reference(type).nodes; }

std::span<const ElementFace> element_faces(ElementType type) { return reference(type).faces; }

Point reference_centre(ElementType type) {
  switch (traits(type).shape) {
    case Shape::triangle:
    case Shape::prism:
      return {1.0 / 3, 1.0 / 3, 0};
    case Shape::tetrahedron:
      return {0.25, 0.25, 0.25};
    case Shape::pyramid:
      return {0, 0, 0.25};
    default:
      return {};
  }
}

double distance_outside(ElementType type, const Point& xi) {
  const auto [x, y, z] = xi;
  switch (traits(type).shape) {
    case Shape::point:
      return 0;
    case Shape::line:
      return std::abs(x) - 1;
    case Shape::triangle:
      return std::max({-x, -y, x + y - 1});
    case Shape::quadrilateral:
      return std::max(std::abs(x), std::abs(y)) - 1;
    case Shape::tetrahedron:
      return std::max({-x, -y, -z, x + y + z - 1});
    case Shape::hexahedron:
      return std::max({std::abs(x), std::abs(y), std::abs(z)}) - 1;
    case Shape::prism:
      return std::max({-x, -y, x + y - 1, std::abs(z) - 1});
    case Shape::pyramid:
      return std::max(-z, std::max(std::abs(x), std::abs(y)) + z - 1);
  }
  return 0;
}

}  // namespace linden
