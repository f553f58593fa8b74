#pragma once

#include "sparse/csr.hpp"

namespace linden {

/// Scales for a square matrix's rows and columns, after which no entry is much above one, and a
/// column for each row where the entry is not much below it, as far as there is such a choice.
struct Matching {
  HostVector<LocalIndex> column_of;            ///< A permutation.
  HostVector<double> row_scale, column_scale;  ///< Powers of two, so they round nothing.
};

/// The matching whose entries have the largest product, with the scales that make them one (Olschowka
/// and Neumaier 1996; Duff and Koster 2001). `sizes` holds absolute values. If the matrix is
/// structurally singular, the rows and columns that are left over are paired in order.
Matching maximum_product_matching(const Csr<double>& sizes);

/// Keeps the diagonal, and with it any symmetry, if scaling alone makes it heavy enough to pivot on.
/// Otherwise, the maximum-product matching.
Matching heavy_diagonal(const Csr<double>& sizes);

}  // namespace linden
