#pragma once

// Products of sparse blocks, on the host's threads.

#include "sparse/csr.hpp"

namespace linden {

template <class T>
Csr<T> multiply(const Csr<T>& A, const Csr<T>& B);

/// R A P, a row at a time, so that no product of two is ever stored. A is made of full blocks of
/// `fine` × `fine` entries, P of `fine` × `coarse`, and R of `coarse` × `fine`.
template <class T>
Csr<T> triple_product(const Csr<T>& R, const Csr<T>& A, const Csr<T>& P, int fine = 1, int coarse = 1);

}  // namespace linden
