#pragma once

#include "linden/preconditioner.hpp"

namespace linden {

/// What `lu` would cost on the one rank that does it, if no pivot were delayed.
struct LuCost {
  double entries;
  double bytes;
  double flops;  ///< Real operations.
  bool fits;     ///< In that rank's free memory, twice over. If not, the costs may be infinite.
};

template <class T>
struct AnalysedLu {
  LuCost cost;
  /// `lu` with its default options. Its set-up keeps the analysis. It may be null if the factors do not fit.
  std::unique_ptr<Preconditioner<T>> preconditioner;
};

/// Orders A, which takes time that grows like n log n; nothing is factored. Collective.
template <class T>
AnalysedLu<T> analyse_lu(const Matrix<T>& A);

}  // namespace linden
