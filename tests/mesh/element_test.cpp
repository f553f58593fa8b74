#include "mesh/checking.hpp"

namespace linden::test {
namespace {

TEST(Element, ShapeFunctionsAreOneAtTheirOwnNodeOnly) {
  for (const ElementTraits& element : element_types) {
    for (int n = 0; n < element.nodes; ++n) {
      const ShapeFunctions shape = shape_functions(element.type, reference_nodes(element.type)[n]);
      for (int m = 0; m < element.nodes; ++m) EXPECT_NEAR(shape.value[m], m == n, 1e-15) << element.name;
    }
  }
}

TEST(Element, DerivativesMatchDifferences) {
  constexpr double h = 1e-5;
  const Point xi{0.21, 0.13, 0.34};
  for (const ElementTraits& element : cell_types()) {
    const ShapeFunctions here = shape_functions(element.type, xi);
    for (int d = 0; d < 3; ++d) {
      Point left = xi, right = xi;
      left[d] -= h;
      right[d] += h;
      const ShapeFunctions a = shape_functions(element.type, left), b = shape_functions(element.type, right);
      for (int n = 0; n < element.nodes; ++n) {
        EXPECT_NEAR(here.gradient[n][d], (b.value[n] - a.value[n]) / (2 * h), 1e-8) << element.name;
        for (int e = 0; e < 3; ++e)
          EXPECT_NEAR(here.hessian[n][d][e], (b.gradient[n][e] - a.gradient[n][e]) / (2 * h), 1e-8)
              << element.name;
      }
    }
  }
}

/// Of x^a y^b z^c over the reference cell.
double exact_integral(Shape shape, int a, int b, int c) {
  const auto line = [](int p) { return p % 2 ? 0 : 2.0 / (p + 1); };
  const auto f = [](int n) { return std::tgamma(n + 1); };
  switch (shape) {
    case Shape::line:
      return line(a);
    case Shape::triangle:
      return f(a) * f(b) / f(a + b + 2);
    case Shape::quadrilateral:
      return line(a) * line(b);
    case Shape::tetrahedron:
      return f(a) * f(b) * f(c) / f(a + b + c + 3);
    case Shape::prism:
      return f(a) * f(b) / f(a + b + 2) * line(c);
    case Shape::pyramid:
      return line(a) * line(b) * f(c) * f(a + b + 2) / f(a + b + c + 3);
    default:
      return line(a) * line(b) * line(c);
  }
}

TEST(Element, QuadratureIsExactToItsDegree) {
  for (const ElementTraits& element : cell_types()) {
    for (int degree = 0; element.order == 1 && degree <= 9; ++degree) {
      const std::vector<QuadraturePoint> rule = quadrature(element.type, degree);
      for (const auto& [xi, weight] : rule) EXPECT_TRUE(weight > 0 && distance_outside(element.type, xi) < 0);
      for (int a = 0; a <= degree; ++a) {
        for (int b = 0; b <= (element.dimension > 1 ? degree - a : 0); ++b) {
          for (int c = 0; c <= (element.dimension > 2 ? degree - a - b : 0); ++c) {
            double sum = 0;
            for (const auto& [x, w] : rule)
              sum += w * std::pow(x[0], a) * std::pow(x[1], b) * std::pow(x[2], c);
            EXPECT_NEAR(sum, exact_integral(element.shape, a, b, c), 2e-14) << element.name << " " << degree;
          }
        }
      }
    }
  }
}

TEST(Element, AnUnknownNameListsTheKnown) {
  EXPECT_EQ(element_named("hex20"), ElementType::hex20);
  EXPECT_TRUE(refuses([] { element_named("hex9"); }, {"hex9", "line2", "pyramid5"}));
}

}  // namespace
}  // namespace linden::test
