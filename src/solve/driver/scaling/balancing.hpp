#pragma once

// Ways to even out a matrix's entries. Every function is collective.

#include "solve/driver/scaling/magnitudes.hpp"

namespace linden {

/// By how many powers of two the couplings exceed their rows' and their columns' diagonal entries.
struct Imbalance {
  double mean = 0, largest = 0;

  /// Coupled unknowns seem to share their units, and so do coupled equations.
  bool is_slight() const { return mean <= 0.1 && largest <= 10; }
};

/// Of the scaled matrix. Rows without a diagonal entry, or with nothing else, do not count.
Imbalance imbalance_of(const Magnitudes& A, const Exponents& scales);

/// The greatest less the least of the finite values, over all ranks; 0 if there are none.
double range_of(const Communicator& comm, std::span<const double> values);

/// For a matrix whose imbalance is slight under `scales`. One more power of two for each disconnected part,
/// and one for all constraints, brings the entries near one. What the matrix nearly annihilates keeps its
/// shape, and multigrid relies on that.
void equilibrate_by_parts(const Magnitudes& A, Exponents& scales);

/// For any matrix: the largest entry of each row and column comes near one, and lies on the diagonal if it
/// can. With `symmetric`, the matrix is Hermitian under `scales`, and stays so. Returns whether the changes
/// fell into a few groups, as for fields in different units; each group then gets one power of two.
bool equilibrate_by_rows(const Magnitudes& A, bool symmetric, Exponents& scales);

}  // namespace linden
