#pragma once

// Least squares and null spaces, from the augmented system (Björck 1996, section 2.5). W is `double` or its
// complex type, and columns are stored one after another.

#include "exec/executor.hpp"
#include "linden/solver.hpp"
#include "sparse/csr.hpp"

namespace linden::direct {

/// [αI B; Bᴴ -βI], which is never singular. For the right-hand side (b, 0), the second part of its
/// solution makes ‖b - B x‖² + αβ‖x‖² least.
template <class W>
Csr<W> augmented(const Csr<W>& B, double alpha, double beta);

/// Makes ‖b - A x‖ least, and returns each column's verdict. `single` rounds x to single precision.
template <class W>
std::vector<Result> solve_least_squares(const Executor& executor, const Csr<W>& A, std::span<const W> b,
                                        std::span<W> x, double tolerance, bool single);

/// Orthonormal null vectors of a square A: one for each singular value of the equilibrated matrix that is at
/// most `threshold`, but no more than `most`.
template <class W>
HostVector<W> null_vectors(const Executor& executor, const Csr<W>& A, double threshold, LocalIndex most);

}  // namespace linden::direct
