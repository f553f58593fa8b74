// Each function is written once, as its textbook formula; the derivatives follow by the product rule.

#include <cmath>

#include "mesh/element.hpp"

namespace linden {
namespace {

/// A value with its first and second derivatives.
struct Jet {
  Jet(double constant = 0) : value(constant) {}

  double value;
  Point gradient{};
  std::array<Point, 3> hessian{};
};

Jet operator+(Jet a, const Jet& b) {
  a.value += b.value;
  for (int i = 0; i < 3; ++i) {
    a.gradient[i] += b.gradient[i];
    for (int j = 0; j < 3; ++j) a.hessian[i][j] += b.hessian[i][j];
  }
  return a;
}

Jet operator*(const Jet& a, const Jet& b) {
  Jet c(a.value * b.value);
  for (int i = 0; i < 3; ++i) {
    c.gradient[i] = a.gradient[i] * b.value + a.value * b.gradient[i];
    for (int j = 0; j < 3; ++j) {
      c.hessian[i][j] = a.hessian[i][j] * b.value + a.value * b.hessian[i][j] +
                        a.gradient[i] * b.gradient[j] + a.gradient[j] * b.gradient[i];
    }
  }
  return c;
}

Jet operator-(const Jet& a, const Jet& b) { return a + -1.0 * b; }

using Position = std::array<Jet, 3>;

/// In all of these, `at` is the node's reference position.
Jet simplex(const Position& x, const Point& at, int dimension, int order) {
  Jet product = 1, last = 1;
  double last_at = 1;
  const auto include = [&](const Jet& lambda, double lambda_at) {
    for (int k = 0; k < order * lambda_at; ++k) product = product * (order * lambda - k) * (1.0 / (k + 1));
  };
  for (int d = 0; d < dimension; ++d) {
    include(x[d], at[d]);
    last = last - x[d];
    last_at -= at[d];
  }
  include(last, last_at);
  return product;
}

Jet linear(const Jet& x, double at) { return 0.5 * (1 + at * x); }

Jet tensor_product(const Position& x, const Point& at, int dimension, int order) {
  Jet product = 1;
  for (int d = 0; d < dimension; ++d) {
    if (order == 1) {
      product = product * linear(x[d], at[d]);
    } else {
      product = product * (at[d] == 0 ? 1 - x[d] * x[d] : 0.5 * x[d] * (x[d] + at[d]));
    }
  }
  return product;
}

Jet serendipity(const Position& x, const Point& at, int dimension) {
  Jet product = 1, plane = 1 - dimension;
  bool vertex = true;
  for (int d = 0; d < dimension; ++d) {
    product = product * (at[d] == 0 ? 1 - x[d] * x[d] : linear(x[d], at[d]));
    plane = plane + at[d] * x[d];
    vertex = vertex && at[d] != 0;
  }
  return vertex ? product * plane : product;
}

Jet pyramid(const Position& x, const Point& at) {
  if (at[2] == 1) return x[2];
  const Jet w = 1 - x[2];
  Jet inverse;  // 1 / w. Its term tends to zero at the apex.
  if (std::abs(w.value) > 1e-12) {
    inverse.value = 1 / w.value;
    inverse.gradient[2] = inverse.value * inverse.value;
    inverse.hessian[2][2] = 2 * inverse.gradient[2] * inverse.value;
  }
  return 0.25 * (w + at[0] * x[0] + at[1] * x[1] + at[0] * at[1] * x[0] * x[1] * inverse);
}

Jet shape_function(const ElementTraits& element, const Position& x, const Point& at) {
  if (element.type == ElementType::quad8 || element.type == ElementType::hex20)
    return serendipity(x, at, element.dimension);
  switch (element.shape) {
    case Shape::triangle:
    case Shape::tetrahedron:
      return simplex(x, at, element.dimension, element.order);
    case Shape::prism:
      return simplex(x, at, 2, 1) * linear(x[2], at[2]);
    case Shape::pyramid:
      return pyramid(x, at);
    default:
      return tensor_product(x, at, element.dimension, element.order);
  }
}

}  // namespace

ShapeFunctions shape_functions(ElementType type, const Point& xi) {
  Position x{xi[0], xi[1], xi[2]};
  for (int d = 0; d < 3; ++d) x[d].gradient[d] = 1;
  ShapeFunctions functions;
  for (int n = 0; n < traits(type).nodes; ++n) {
    const Jet found = shape_function(traits(type), x, reference_nodes(type)[n]);
    functions.value[n] = found.value;
    functions.gradient[n] = found.gradient;
    functions.hessian[n] = found.hessian;
  }
  return functions;
}

}  // namespace linden
