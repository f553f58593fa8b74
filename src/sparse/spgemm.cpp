#include "sparse/spgemm.hpp"

#include "sparse/entrywise.hpp"
#include "sparse/local_spgemm.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {

template <class T>
GhostedCsr<T> spgemm(const GhostedCsr<T>& A, const GhostedCsr<T>& B) {
  const GhostedCsr<T> rows = with_ghost_rows(B, *A.halo);
  return {A.layout, spgemm(A.block, rows.block), rows.halo};
}

template <class T>
Matrix<T> transpose(const Matrix<T>& A) {
  const GhostedCsr<T> ghosted = to_ghosted(A);
  return to_matrix<T>(sum_to_owners(transpose(ghosted.block), *ghosted.halo, empty_halo(A.layout())));
}

// Each rank sums over its own fine rows, and sends what belongs to other ranks' coarse rows.
template <class T>
GalerkinProduct<T> galerkin_product(const GhostedCsr<T>& A, const GhostedCsr<T>& P, int fine, int coarse) {
  const Csr<T> R = conjugate_transpose(P.block);
  GhostedCsr<T> rows = with_ghost_rows(P, *A.halo);
  Csr<T> sums = triple_product(R, A.block, rows.block, fine, coarse);
  rows.block = {};  // Each copy is freed before the next is made.
  GhostedCsr<T> product = sum_to_owners(std::exchange(sums, {}), *P.halo, rows.halo);
  return {sum_to_owners(R, *P.halo, empty_halo(P.layout)), std::move(product)};
}

template <class T>
GalerkinProduct<T> galerkin_product(const Matrix<T>& A, const GhostedCsr<T>& P, int coarse) {
  const Csr<T> R = conjugate_transpose(P.block);
  const GhostedCsr<T> beyond = ghost_rows(P, *data_of(A).halo);
  GhostedCsr<T> product =
      sum_to_owners(triple_product(R, data_of(A).owned, P.block, 1, coarse), *P.halo, *P.halo,
                    triple_product(R, data_of(A).ghost, beyond.block, 1, coarse), *beyond.halo);
  return {sum_to_owners(R, *P.halo, empty_halo(P.layout)), std::move(product)};
}

#define INSTANTIATE(T)                                                                       \
  template GalerkinProduct<T> galerkin_product(const Matrix<T>&, const GhostedCsr<T>&, int); \
  template GhostedCsr<T> spgemm(const GhostedCsr<T>&, const GhostedCsr<T>&);                 \
  template Matrix<T> transpose(const Matrix<T>&);                                            \
  template GalerkinProduct<T> galerkin_product(const GhostedCsr<T>&, const GhostedCsr<T>&, int, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
