#include "solve/amg/coarsening/least_eigenvector.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace linden {
namespace {

constexpr int width = 3;
using Coefficients = std::array<double, width>;
using Projection = std::array<Coefficients, width>;

/// A vector with its products by the two operators.
struct Iterate {
  Vector<double> v, Kv, Lv;

  Iterate(const PencilProducts& products, Vector<double> vector)
      : v(std::move(vector)), Kv(products.K(v)), Lv(products.L(v)) {}

  /// this = a other + b this.
  void combine(double a, const Iterate& other, double b = 1) {
    v.axpby(a, other.v, b);
    Kv.axpby(a, other.Kv, b);
    Lv.axpby(a, other.Lv, b);
  }
  void scale(double a) {
    for (Vector<double>* each : {&v, &Kv, &Lv}) each->scale(a);
  }
};

/// In the inner product of L. False if that is not definite.
bool orthonormalize(std::vector<Iterate>& basis) {
  for (std::size_t i = 0; i < basis.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) basis[i].combine(-basis[i].v.dot(basis[j].Lv), basis[j]);
    const double square = basis[i].v.dot(basis[i].Lv);
    if (!std::isnormal(square) || square < 0) return false;
    basis[i].scale(1 / std::sqrt(square));
  }
  return true;
}

/// The least eigenvector of K's projection H, as a column of a high power of σ I - H.
Coefficients ritz_vector(const std::vector<Iterate>& basis) {
  constexpr int squarings = 20;
  Projection power{};
  double sigma = 0;
  for (std::size_t i = 0; i < basis.size(); ++i) {
    for (std::size_t j = 0; j < basis.size(); ++j) {
      const double entry = basis[i].v.dot(basis[j].Kv);
      power[i][j] -= entry / 2;
      power[j][i] -= entry / 2;
      sigma += std::abs(entry);
    }
  }
  for (std::size_t i = 0; i < basis.size(); ++i) power[i][i] += sigma;
  for (int count = 0; count < squarings; ++count) {
    const Projection factor = std::exchange(power, {});
    const double trace = factor[0][0] + factor[1][1] + factor[2][2];
    for (int i = 0; i < width; ++i) {
      for (int j = 0; j < width; ++j) {
        for (int k = 0; k < width; ++k) power[i][j] += factor[i][k] * factor[k][j] / (trace * trace);
      }
    }
  }
  return power[std::ranges::max({0, 1, 2}, {}, [&](int i) { return power[i][i]; })];
}

}  // namespace

std::optional<Vector<double>> least_eigenvector(const PencilProducts& products, Vector<double> start,
                                                const EigenvalueGoal& goal) {
  constexpr int fewest_steps = 4, most_steps = 20;
  constexpr double least_gain = 0.05;
  std::vector<Iterate> basis;  // x, the last step if there was one, and the preconditioned residual.
  basis.emplace_back(products, std::move(start));
  const auto quotient = [&] { return basis[0].v.dot(basis[0].Kv) / basis[0].v.dot(basis[0].Lv); };
  double theta = quotient();
  for (int step = 0; step < most_steps && theta > goal.negligible; ++step) {
    Vector<double> residual = basis[0].Kv.clone();
    residual.axpy(-theta, basis[0].Lv);
    basis.emplace_back(products, products.M(residual));
    if (!orthonormalize(basis)) break;
    const Coefficients y = ritz_vector(basis);
    basis[1].scale(y[1]);
    if (basis.size() == width) {
      basis[1].combine(y[2], basis[2]);
      basis.pop_back();
    }
    Vector<double> earlier = basis[0].v.clone();
    basis[0].combine(1, basis[1], y[0]);

    const double before = std::exchange(theta, quotient());
    if (theta < -goal.tolerable && before < goal.tolerable) return earlier;
    const bool settled = theta > (1 - least_gain) * before;
    if (settled && (theta < goal.tolerable || step >= fewest_steps)) break;
  }
  if (!(std::abs(theta) < goal.tolerable)) return std::nullopt;
  return std::move(basis[0].v);
}

}  // namespace linden
