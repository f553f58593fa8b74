#include "linpack/refinement.hpp"

#include <cmath>
#include <numeric>

#include "linpack/hpl_system.hpp"

namespace linden::dense {
namespace {

using Column = std::vector<double>;

double dot(const Column& x, const Column& y) {
  return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0);
}

void add(double a, const Column& x, Column& y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] += a * x[i];
}

/// Returns the norm that x had.
double normalise(Column& x) {
  const double norm = std::sqrt(dot(x, x));
  for (double& entry : x) entry /= norm;
  return norm;
}

Column precondition(const Lu<float>& factors, std::span<const double> r) {
  std::vector<float> z(r.begin(), r.end());
  factors.solve(z);
  return {z.begin(), z.end()};
}

/// Flexible GMRES (Saad 1993), since rounding makes the preconditioner far from linear. It adds to x,
/// whose residual is r, until the residual's 2-norm seems to be below `goal`.
int gmres(const DenseMatrix<double>& A, const Lu<float>& factors, Column r, Column& x, double goal,
          int most_steps) {
  std::vector<Column> v, z, triangle;
  Column g{normalise(r)}, cosines, sines;
  v.push_back(std::move(r));
  int k = 0;
  for (; k < most_steps && (k == 0 || A.grid().all.all(std::abs(g[k]) > goal)); ++k) {
    Column w(x.size()), &h = triangle.emplace_back();
    A.multiply(z.emplace_back(precondition(factors, v[k])), w);
    for (const Column& earlier : v) add(-h.emplace_back(dot(earlier, w)), earlier, w);
    const double below = normalise(w);
    v.push_back(std::move(w));
    for (int i = 0; i < k; ++i) {
      const double upper = h[i], lower = h[i + 1];
      h[i] = cosines[i] * upper + sines[i] * lower;
      h[i + 1] = cosines[i] * lower - sines[i] * upper;
    }
    const double length = std::hypot(h[k], below);
    cosines.push_back(h[k] / length);
    sines.push_back(below / length);
    h[k] = length;
    g.push_back(-sines[k] * g[k]);
    g[k] *= cosines[k];
  }
  for (int j = k - 1; j >= 0; --j) {
    const double y = g[j] / triangle[j][j];
    add(-y, triangle[j], g);
    add(y, z[j], x);
  }
  return k;
}

}  // namespace

void round_to_single(const DenseMatrix<double>& A, DenseMatrix<float>& rounded) {
  A.for_each_piece([&](Offset k, Offset first, Offset count) {
    const MatrixView<double> from = A.column(k);
    const MatrixView<float> to = rounded.column(k);
    for (Offset i = first; i < first + count; ++i) {
#pragma omp simd
      for (Offset j = 0; j < from.columns; ++j) to.row(i)[j] = static_cast<float>(from.row(i)[j]);
    }
  });
}

int refine(const DenseMatrix<double>& A, const Lu<float>& factors, std::span<const double> b,
           std::vector<double>& x, double threshold) {
  // Too small a norm of A only makes the test stricter, and saves a pass over the matrix.
  constexpr Offset sampled_rows = 16;
  ResidualTest test{.order = A.order(), .a = infinity_norm(A, sampled_rows), .b = infinity_norm(b)};
  x = precondition(factors, b);
  for (int steps = 0;;) {
    Column r = residual_of(A, x, b);
    test.r = infinity_norm(r);
    test.x = infinity_norm(x);
    if (!A.grid().all.all(test.scaled() >= threshold) || steps == most_refinement_steps) return steps;
    steps += gmres(A, factors, std::move(r), x, threshold * test.unit(), most_refinement_steps - steps);
  }
}

}  // namespace linden::dense
