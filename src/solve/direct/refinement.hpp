#pragma once

#include <optional>

#include "solve/direct/factorization.hpp"

namespace linden::direct {

/// Solves A x = b with approximate factors, until the scaled system's backward error is below `goal`. It is
/// iterative refinement with Anderson's acceleration, which converges like GMRES for one residual a step
/// (Walker and Ni 2011). All columns of b, which are stored one after another, share each substitution.
///
/// Returns the steps that it took, and overwrites b with x. It returns nothing, and leaves b alone, as soon
/// as the rate of convergence shows that `most_steps` will not do.
template <class W>
std::optional<int> refine(const Csr<W>& A, const Factorization<W>& factors, std::span<W> b, double goal,
                          int most_steps);

}  // namespace linden::direct
