#pragma once

#include "solve/multigrid/options.hpp"
#include "sparse/fast_matrix.hpp"

namespace linden {

/// Damps the rough part of the error in A x = b. `after` is the adjoint of `before`, so a cycle on
/// a Hermitian matrix is Hermitian. Both may exchange `x` with `spare`.
template <class T>
class Smoother {
 public:
  virtual ~Smoother() = default;
  /// From a zero guess; x need not be set.
  virtual void before(const FastMatrix<T>& A, const Vector<T>& b, Vector<T>& x, Vector<T>& spare) const = 0;
  virtual void after(const FastMatrix<T>& A, const Vector<T>& b, Vector<T>& x, Vector<T>& spare) const = 0;
  /// Passes over the matrix in `before` and `after` together.
  virtual int products() const = 0;
};

/// Steps x += weight d (b - A x), each fused into one product.
template <class T>
std::unique_ptr<Smoother<T>> make_jacobi_smoother(Array<const T> d, std::vector<double> weights);

/// The weights that make those steps the Chebyshev polynomial for eigenvalues of d A up to `bound`.
std::vector<double> chebyshev_weights(int degree, double bound);

/// Forward sweeps before and backward ones after, within each rank.
template <class T>
std::unique_ptr<Smoother<T>> make_gauss_seidel_smoother(const Matrix<T>& A, int sweeps);

}  // namespace linden
