#include "solve/precond/spectrum.hpp"

#include "core/parallel.hpp"

namespace linden {
namespace {

template <class T>
double gershgorin_bound(const MatrixData<T>& A, std::span<const T> inverse) {
  const std::vector<LocalIndex> cuts = split_rows(A.owned.offsets());
  std::vector<double> largest(cuts.size(), 0);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    double bound = 0;
    for (LocalIndex row = begin; row < end; ++row) {
      double size = 0;
      for (const Csr<T>* block : {&A.owned, &A.ghost}) {
        for (Offset k = block->begin(row); k < block->end(row); ++k) size += std::abs(block->value(k));
      }
      bound = std::max(bound, size * std::abs(inverse[row]));
    }
    largest[part] = bound;
  });
  return A.layout.comm().max(*std::max_element(largest.begin(), largest.end()));
}

/// A row of a symmetric tridiagonal matrix, with the square of the entry left of the diagonal.
struct TridiagonalRow {
  double diagonal, coupling;
};

/// By bisection: x is above every eigenvalue if x - T has only positive pivots.
double largest_eigenvalue(std::span<const TridiagonalRow> rows, double above) {
  double below = 0;
  while (above - below > 1e-3 * above) {
    const double x = (below + above) / 2;
    double pivot = 1;
    for (const auto [diagonal, coupling] : rows) {
      if (pivot > 0) pivot = x - diagonal - coupling / pivot;
    }
    (pivot > 0 ? above : below) = x;
  }
  return above;
}

/// Lanczos's matrix, from the coefficients of conjugate gradients on a random right-hand side.
/// Empty if A proves indefinite.
template <class T>
std::vector<TridiagonalRow> lanczos(const System<T>& system, const T* inverse, int steps) {
  const Layout& layout = system.layout();
  Vector<T> r = noise_vector<T>(layout), p(layout, T(0)), z(layout);
  Totals<T> sum(layout);
  std::vector<TridiagonalRow> rows;
  double rho_old = 0, alpha_old = 1;
  for (int k = 0; k < steps; ++k) {
    sum.compute(kernels::MultiplyDot<T>{.d = inverse, .x = r.data(), .y = z.data()});
    const double rho = sum.real(), beta = k == 0 ? 0 : rho / rho_old;
    if (k > 0 && beta <= epsilon<T>) break;  // The Krylov space is complete.
    xpby(z, T(beta), p);
    system.fast()->apply_dot(p, z, sum);
    const double alpha = rho / sum.real();
    if (!(alpha > 0 && std::isfinite(alpha))) return {};
    axpy(T(-alpha), z, r);
    rows.push_back({1 / alpha + beta / alpha_old, beta / (alpha_old * alpha_old)});
    rho_old = rho, alpha_old = alpha;
  }
  return rows;
}

}  // namespace

template <class T>
double spectral_bound(const System<T>& system, std::span<const T> inverse, int steps) {
  constexpr double margin = 1.1;  // Lanczos's estimates come from below.
  const double bound = gershgorin_bound(system.matrix().data(), inverse);
  if (!(bound > 0)) return 1;
  if (!system.profile().hermitian() || !system.profile().definite_diagonal()) return bound;
  const Array<const T> shared = share(system.layout().executor(), inverse, nullptr);
  const std::vector<TridiagonalRow> rows = lanczos(system, shared.data(), steps);
  return rows.empty() ? bound : std::min(bound, margin * largest_eigenvalue(rows, bound));
}

#define INSTANTIATE(T) template double spectral_bound(const System<T>&, std::span<const T>, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
