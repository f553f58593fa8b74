#pragma once

// SpGEMM: products of sparse blocks, row by row (Gustavson 1978), on the CPU's threads.

#include "sparse/csr.hpp"

namespace linden {

template <class T>
Csr<T> spgemm(const Csr<T>& A, const Csr<T>& B);

/// The Galerkin product R A P (RAP), a row at a time, so that no product of two is ever stored. A is made of
/// full blocks of `fine` × `fine` entries, P of `fine` × `coarse`, and R of `coarse` × `fine`.
template <class T>
Csr<T> triple_product(const Csr<T>& R, const Csr<T>& A, const Csr<T>& P, int fine = 1, int coarse = 1);

}  // namespace linden
