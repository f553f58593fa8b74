#pragma once

// Products of distributed matrices, computed on the host. All are collective.

#include "sparse/joined.hpp"

namespace linden {

template <class T>
Joined<T> multiply(const Joined<T>& A, const Joined<T>& B);

template <class T>
Matrix<T> multiply(const Matrix<T>& A, const Matrix<T>& B) {
  return split<T>(multiply(join(A), join(B)));
}

/// Not conjugated.
template <class T>
Matrix<T> transpose(const Matrix<T>& A);

template <class T>
struct Projection {
  Joined<T> restriction;  ///< P', conjugated.
  Joined<T> coarse;       ///< P' A P.
};

/// A is made of full blocks of `fine` × `fine` entries, and P of `fine` × `coarse`.
template <class T>
Projection<T> project(const Joined<T>& A, const Joined<T>& P, int fine = 1, int coarse = 1);

/// The same from A's two blocks, which spares a copy of A and one of P. It suits an A with few ghost entries.
template <class T>
Projection<T> project(const Matrix<T>& A, const Joined<T>& P, int coarse = 1);

}  // namespace linden
