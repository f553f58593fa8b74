#pragma once

#include "sparse/matrix_data.hpp"

namespace linden {

/// Whether a row's diagonal dwarfs its couplings, as in a row of the identity or under a penalty. For other
/// rows it reads only the first few entries.
template <class T>
bool is_fixed(const MatrixData<T>& A, LocalIndex row) {
  double allowance = 0.01 * std::abs(A.owned.at(row, row));
  for (Offset k = A.owned.begin(row); k < A.owned.end(row) && allowance > 0; ++k)
    allowance -= A.owned.index(k) == row ? 0 : std::abs(A.owned.value(k));
  for (Offset k = A.ghost.begin(row); k < A.ghost.end(row) && allowance > 0; ++k)
    allowance -= std::abs(A.ghost.value(k));
  return allowance > 0;
}

}  // namespace linden
