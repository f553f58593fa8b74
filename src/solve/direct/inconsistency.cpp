#include "solve/direct/inconsistency.hpp"

#include "solve/direct/augmented.hpp"
#include "solve/direct/residual.hpp"
#include "sparse/entrywise.hpp"

namespace linden::direct {
namespace {

constexpr double rounding = 32 * epsilon<double>;

/// Replaces y with its part outside the range of A, at unit length. Returns false if only rounding is left.
template <class W>
bool keep_outside_range(const Executor& executor, const Csr<W>& A, HostVector<W>& y) {
  HostVector<W> x(A.columns()), left(A.rows());
  solve_least_squares<W>(executor, A, y, x, rounding, /*single=*/false);
  const ResidualNorms norms = residual<W>(A, y, x, left);
  if (!(norms.norm > rounding * norms.size)) return false;
  for (LocalIndex i = 0; i < A.rows(); ++i) y[i] = left[i] / norms.norm;
  return true;
}

/// ‖Aᴴ y‖, with each column of A at unit length.
template <class W>
double relative_image(const Csr<W>& adjoint, std::span<const W> y) {
  HostVector<W> image(adjoint.rows());
  residual<W>(adjoint, {}, y, image);
  for (LocalIndex j = 0; j < adjoint.rows(); ++j) {
    if (image[j] != W(0)) image[j] /= two_norm(adjoint.values().subspan(adjoint.begin(j), adjoint.length(j)));
  }
  return two_norm(image);
}

}  // namespace

// The least-squares residual is such a y. If it is far shorter than b, its rounding errors are not yet small
// beside it, so it is projected once more.
template <class W>
bool is_inconsistent(const Executor& executor, const Csr<W>& A, std::span<const W> b) {
  const Csr<W> adjoint = conjugate_transpose(A);
  HostVector<W> y(b.begin(), b.end());
  for (int pass = 0; pass < 2; ++pass) {
    if (!keep_outside_range(executor, A, y)) return false;
    if (relative_image<W>(adjoint, y) > rounding) continue;
    W overlap = 0;
    for (LocalIndex i = 0; i < A.rows(); ++i) overlap += conjugate(y[i]) * b[i];
    return std::abs(overlap) > rounding * two_norm(b);
  }
  return false;
}

template bool is_inconsistent(const Executor&, const Csr<double>&, std::span<const double>);
template bool is_inconsistent(const Executor&, const Csr<std::complex<double>>&,
                              std::span<const std::complex<double>>);

}  // namespace linden::direct
