#pragma once

#include "sparse/csr.hpp"

namespace linden {

/// A generalized inverse of a small block, with every entry stored. Unknowns whose pivots vanish
/// are held at zero, so a singular block gives a solution whenever there is one.
template <class T>
Csr<T> dense_inverse(const Csr<T>& A);

}  // namespace linden
