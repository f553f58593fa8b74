#pragma once

// What the interfaces for other languages share.

#include <span>

#include "linden/context.hpp"
#include "linden/solver.hpp"

namespace linden::host {

/// Refuses a count of rows that one rank cannot number or hold. Collective.
Layout checked_layout(const Context& context, std::int64_t rows);

/// A caller's right-hand sides and first guesses, column after column.
template <class T>
struct CallerVectors {
  std::span<const T> b;
  std::span<T> x;
  int columns = 1;
  bool on_device = false;
};

/// Works on the caller's memory where the executor can reach it, and else on copies. Collective.
template <class T>
Result solve_in_place(Solver<T>& solver, const Layout& layout, const CallerVectors<T>& vectors,
                      const Callback& callback);

/// A point for each of this rank's nodes, with its coordinates together. Collective.
std::shared_ptr<const Vector<double>> import_coordinates(const Layout& unknowns,
                                                         std::span<const double> points, int dimension);

}  // namespace linden::host
