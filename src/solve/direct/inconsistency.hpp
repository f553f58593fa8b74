#pragma once

#include "exec/executor.hpp"
#include "sparse/csr.hpp"

namespace linden::direct {

/// Whether there is a y with yᴴA = 0, to the rounding of double precision, that b is clearly not orthogonal
/// to. Then no x solves A x = b. The rows of A should be equilibrated. W is `double` or its complex type.
template <class W>
bool is_inconsistent(const Executor& executor, const Csr<W>& A, std::span<const W> b);

}  // namespace linden::direct
