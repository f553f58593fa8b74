#pragma once

// Systems in other units, and their exact solutions.

#include "support/systems.hpp"

namespace linden::test {

/// A x = b becomes (R A C) (C⁻¹ x) = R b.
struct Units {
  std::vector<double> rows, columns;

  static Units uniform(GlobalIndex size, double of_rows = 1, double of_columns = 1);
  Entries apply(Entries A) const;
  /// C⁻¹ x.
  Numbers unknowns(Numbers x) const;
};

/// The two side by side, with nothing between them.
Entries block_diagonal(const Entries& first, const Entries& second);

/// Repeated entries added up, and all rounded to T.
template <class T>
Entries stored_as(const Entries& A);
template <class T>
Numbers stored_as(Numbers x);

/// By Gaussian elimination in extended precision. A is in `units`, which are taken out for the pivoting.
Numbers exact_solution(const Entries& A, const Numbers& b, const Units& units);

/// The largest relative error of the fields that begin at `starts`, in the units that `units` were applied
/// to.
double worst_field_error(const Numbers& x, const Numbers& wanted, const Units& units,
                         std::vector<GlobalIndex> starts);

}  // namespace linden::test
