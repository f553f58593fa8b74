#include <algorithm>
#include <cmath>
#include <numbers>

#include "mesh/element.hpp"

namespace linden {
namespace {

using Rule = std::vector<QuadraturePoint>;

/// The Jacobi polynomial P_n^(alpha, 0) and its derivative, inside (-1, 1).
std::pair<double, double> jacobi(int n, int alpha, double x) {
  double before = 1, p = 0.5 * (alpha + (alpha + 2) * x);
  for (int k = 2; k <= n; ++k) {
    const double c = 2 * k + alpha;
    const double next =
        ((c - 1) * (c * (c - 2) * x + alpha * alpha) * p - 2 * (k + alpha - 1) * (k - 1) * c * before) /
        (2 * k * (k + alpha) * (c - 2));
    before = p;
    p = next;
  }
  const double c = 2 * n + alpha;
  return {p, (n * (alpha - c * x) * p + 2 * n * (n + alpha) * before) / (c * (1 - x * x))};
}

/// Gauss's rule on [-1, 1] for the weight (1 - x)^alpha, by Newton's method with deflation.
Rule gauss(int degree, int alpha = 0) {
  const int n = degree / 2 + 1;
  Rule rule;
  for (int k = 0; k < n; ++k) {
    double x = -std::cos(std::numbers::pi * (2 * k + 1) / (2 * n));
    if (k > 0) x = 0.5 * (x + rule.back().xi[0]);
    for (int step = 0; step < 50; ++step) {
      const auto [p, slope] = jacobi(n, alpha, x);
      double poles = 0;
      for (const QuadraturePoint& known : rule) poles += 1 / (x - known.xi[0]);
      const double change = p / (slope - poles * p);
      x -= change;
      if (std::abs(change) < 1e-16) break;
    }
    const double slope = jacobi(n, alpha, x).second;
    rule.push_back({{x, 0, 0}, (2 << alpha) / ((1 - x * x) * slope * slope)});
  }
  return rule;
}

/// `base` times [-1, 1] along `axis`.
Rule extruded(const Rule& base, int axis, int degree) {
  Rule rule;
  for (const QuadraturePoint& level : gauss(degree)) {
    for (QuadraturePoint point : base) {
      point.xi[axis] = level.xi[0];
      rule.push_back({point.xi, point.weight * level.weight});
    }
  }
  return rule;
}

/// The cone from `base` to the unit point of `axis` (Stroud's conical product).
Rule cone(const Rule& base, int axis, int degree) {
  Rule rule;
  for (const QuadraturePoint& level : gauss(degree, axis)) {
    const double height = 0.5 * (1 + level.xi[0]);
    for (QuadraturePoint point : base) {
      for (double& x : point.xi) x *= 1 - height;
      point.xi[axis] = height;
      rule.push_back({point.xi, point.weight * level.weight / (2 << axis)});
    }
  }
  return rule;
}

/// Barycentric coordinates, each of whose permutations is a point with this weight.
struct Orbit {
  std::vector<double> lambda;
  double weight;
};

Rule symmetric(std::initializer_list<Orbit> orbits) {
  Rule rule;
  for (Orbit orbit : orbits) {
    std::ranges::sort(orbit.lambda);
    do {
      QuadraturePoint& point = rule.emplace_back(QuadraturePoint{{}, orbit.weight});
      std::copy(orbit.lambda.begin() + 1, orbit.lambda.end(), point.xi.begin());
    } while (std::next_permutation(orbit.lambda.begin(), orbit.lambda.end()));
  }
  return rule;
}

Rule vertex() { return {{{}, 1}}; }

/// Degree 4 is Strang and Fix's rule, and degree 5 is Radon's.
Rule triangle(int degree) {
  const auto orbit = [](double a, double weight) { return Orbit{{a, a, 1 - 2 * a}, weight}; };
  const double third = 1.0 / 3, root = std::sqrt(15.0);
  if (degree <= 1) return symmetric({{{third, third, third}, 0.5}});
  if (degree == 2) return symmetric({orbit(1.0 / 6, 1.0 / 6)});
  if (degree <= 4) {
    return symmetric({orbit(0.44594849091596488632, 0.11169079483900573285),
                      orbit(0.09157621350977074346, 0.05497587182766093382)});
  }
  if (degree == 5) {
    return symmetric({{{third, third, third}, 9.0 / 80},
                      orbit((6 - root) / 21, (155 - root) / 2400),
                      orbit((6 + root) / 21, (155 + root) / 2400)});
  }
  return cone(cone(vertex(), 0, degree), 1, degree);
}

/// Degree 5 is Walkington's rule of 14 points.
Rule tetrahedron(int degree) {
  const auto orbit = [](double a, double weight) { return Orbit{{a, a, a, 1 - 3 * a}, weight}; };
  if (degree <= 1) return symmetric({orbit(0.25, 1.0 / 6)});
  if (degree == 2) return symmetric({orbit((5 - std::sqrt(5.0)) / 20, 1.0 / 24)});
  if (degree == 4 || degree == 5) {
    const double a = 0.04550370412564964949;
    return symmetric({orbit(0.31088591926330060980, 0.01878132095300264180),
                      orbit(0.09273525031089122640, 0.01224884051939365826),
                      {{a, a, 0.5 - a, 0.5 - a}, 0.00709100346284691107}});
  }
  return cone(cone(cone(vertex(), 0, degree), 1, degree), 2, degree);
}

}  // namespace

std::vector<QuadraturePoint> quadrature(ElementType type, int degree) {
  switch (traits(type).shape) {
    case Shape::point:
      return vertex();
    case Shape::line:
      return gauss(degree);
    case Shape::triangle:
      return triangle(degree);
    case Shape::quadrilateral:
      return extruded(gauss(degree), 1, degree);
    case Shape::tetrahedron:
      return tetrahedron(degree);
    case Shape::hexahedron:
      return extruded(extruded(gauss(degree), 1, degree), 2, degree);
    case Shape::prism:
      return extruded(triangle(degree), 2, degree);
    case Shape::pyramid:
      return cone(extruded(gauss(degree), 1, degree), 2, degree);
  }
  return {};
}

}  // namespace linden
