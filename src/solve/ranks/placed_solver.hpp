#pragma once

#include "linden/solver.hpp"
#include "solve/config.hpp"

namespace linden {

template <class T>
using SolverMaker = std::function<std::unique_ptr<Solver<T>>(const Matrix<T>&, const SolverHints<T>&)>;

/// The solver that `make` gives, on the ranks and with the exchange that the options ask for. If
/// rows must move for that, so do b and x, and only ranks that solve call the callback. Collective.
template <class T>
std::unique_ptr<Solver<T>> place_solver(const Matrix<T>& A, const SolverOptions& options,
                                        const SolverHints<T>& hints, const SolverMaker<T>& make);

}  // namespace linden
