#pragma once

// SpGEMM and Galerkin products (PtAP) of distributed matrices, computed on the CPU. All are collective.

#include "sparse/ghosted_csr.hpp"

namespace linden {

template <class T>
GhostedCsr<T> spgemm(const GhostedCsr<T>& A, const GhostedCsr<T>& B);

template <class T>
Matrix<T> spgemm(const Matrix<T>& A, const Matrix<T>& B) {
  return to_matrix<T>(spgemm(to_ghosted(A), to_ghosted(B)));
}

/// Not conjugated.
template <class T>
Matrix<T> transpose(const Matrix<T>& A);

template <class T>
struct GalerkinProduct {
  GhostedCsr<T> restriction;  ///< P', conjugated.
  GhostedCsr<T> coarse;       ///< P' A P.
};

/// A is made of full blocks of `fine` × `fine` entries, and P of `fine` × `coarse`.
template <class T>
GalerkinProduct<T> galerkin_product(const GhostedCsr<T>& A, const GhostedCsr<T>& P, int fine = 1,
                                    int coarse = 1);

/// The same from A's two blocks, which spares a copy of A and one of P. It suits an A with few ghost entries.
template <class T>
GalerkinProduct<T> galerkin_product(const Matrix<T>& A, const GhostedCsr<T>& P, int coarse = 1);

}  // namespace linden
