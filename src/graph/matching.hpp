#pragma once

// Weighted bipartite matching, as in MC64. `magnitudes` holds the absolute value of each entry of a square A.

#include "graph/pattern.hpp"

namespace linden {

/// A column for each row, and scales after which no entry is much above one and, as far as possible, no
/// matched entry is much below it.
struct Matching {
  HostVector<LocalIndex> column_of;            ///< A permutation.
  HostVector<double> row_scale, column_scale;  ///< Powers of two, so they round nothing.
};

/// The matching whose entries have the largest product, with the scales that make them one (Olschowka
/// and Neumaier 1996; Duff and Koster 2001). If the matrix is structurally singular, the rows and columns
/// that are left over are paired in order.
Matching maximum_product_matching(const Pattern& A, std::span<const double> magnitudes);

/// The diagonal, with scales that bring the largest entry of each row and column near one; they are equal for
/// the rows and columns of a symmetric A. `from_diagonal` starts from the scales that make the diagonal one.
Matching equilibration(const Pattern& A, std::span<const double> magnitudes, bool from_diagonal);

/// Pivots chosen before a factorization: the diagonal, which keeps any symmetry, if equilibration alone
/// makes it large enough; otherwise the maximum-product matching.
Matching static_pivots(const Pattern& A, std::span<const double> magnitudes);

}  // namespace linden
