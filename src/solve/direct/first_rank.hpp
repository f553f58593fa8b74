#pragma once

// Matrices and vectors on their way to the first rank, which factors, and back. Every call is collective.

#include <functional>
#include <limits>

#include "comm/lending.hpp"
#include "linden/factorization.hpp"
#include "linden/matrix.hpp"
#include "linden/solver.hpp"
#include "sparse/csr.hpp"

namespace linden::direct {

/// All of A on the first rank, and nothing on the others. Throws on every rank if no factorization of
/// it could fit there.
template <class T>
Csr<Accumulator<T>> gather_matrix(const Matrix<T>& A);

/// All of b on the first rank, column after column. Refuses numbers that are not finite.
template <class T>
HostVector<Accumulator<T>> gather_right_hand_sides(const Vector<T>& b);

/// Fills x with the first rank's whole columns.
template <class T>
void scatter_columns(std::span<const Accumulator<T>> whole, Vector<T>& x);

constexpr double unknown_operations = std::numeric_limits<double>::infinity();

/// Roughly what an ordering and a symbolic analysis take.
constexpr double analysis_operations(Offset nonzeros) { return 200 * static_cast<double>(nonzeros); }

/// A substitution multiplies and adds with each entry, twice if the factors are symmetric.
inline double solve_operations(const FactorizationCost& cost, int columns) {
  return 4 * cost.entries * columns;
}

/// Runs `work` on the first rank, with the cores of the other ranks on its node unless `operations` are too
/// few to repay borrowing them. All ranks must give the same estimate, and all throw if `work` does.
template <class Work>
void on_first_rank(const Communicator& comm, const Work& work, double operations = unknown_operations) {
  if (comm.size() == 1) {
    work();
  } else {
    with_lent_cores(comm, operations, std::cref(work));
  }
}

/// The same for work whose result is a plain value, which every rank gets.
template <class Work>
auto from_first_rank(const Communicator& comm, const Work& work, double operations = unknown_operations) {
  std::vector<decltype(work())> value(1);
  on_first_rank(comm, [&] { value[0] = work(); }, operations);
  comm.broadcast(value);
  return value[0];
}

/// Gives every rank the first rank's verdict.
void broadcast(const Communicator& comm, Result& result);

}  // namespace linden::direct
