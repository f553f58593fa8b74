#pragma once

#include <string>

#include "bench/best_time.hpp"
#include "linden/matrix.hpp"
#include "sparse/spmv/format.hpp"

namespace linden::bench {

struct SpmvTiming {
  Cost cost;  ///< Of a single SpMV.
  double setup_seconds = 0;
  std::string format;  ///< Of the first rank that has rows.
  double flops = 0;
  std::int64_t bytes = 0;  ///< The least that an SpMV moves: the stored matrix, x and y, once each.
};

/// Times whole SpMVs y = A x, in the caller's numbering, and leaves the result in y. Collective.
template <class T>
SpmvTiming time_spmv(const Matrix<T>& A, const StorageOptions& options, const Vector<T>& x, Vector<T>& y);

}  // namespace linden::bench
