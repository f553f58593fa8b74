#pragma once

#include "linden/matrix.hpp"

namespace linden {

/// What `lu` would cost on the one rank that does it, if no pivot left the diagonal.
struct LuCost {
  double bytes;
  double flops;  ///< Real operations.
  bool fits;     ///< In that rank's free memory and in 32-bit indices. If not, the costs may be infinite.
};

/// From the elimination tree of the order that `lu` would use. Finding that order is nearly all of
/// the time, which grows like n log n; nothing is factored. Collective.
template <class T>
LuCost lu_cost(const Matrix<T>& A);

}  // namespace linden
