#pragma once

#include "kernels/product.hpp"

namespace linden::kernels {

/// Substitution: z[i] = factor d[k] r[i] - (N z)[k], where stored row k stands for i = rows[k]. An
/// item is a range of stored rows, taken in order; it reads no z that another item writes.
template <class T>
struct Substitute {
  static constexpr int grain = 1;
  CsrView<T> N;
  const LocalIndex *ranges, *rows;
  const T* d;  ///< Null for ones; `factor` is then left out too.
  Real<T> factor;
  const T* r;  ///< May be z.
  T* z;
  LINDEN_HOST_DEVICE void operator()(LocalIndex item) const {
    for (LocalIndex k = ranges[item], end = ranges[item + 1]; k < end; ++k) {
      const LocalIndex i = rows[k];
      T sum = d ? factor * (d[k] * r[i]) : r[i];
      for (Offset at = N.offsets[k]; at < N.offsets[k + 1]; ++at) sum -= N.values[at] * z[N.indices[at]];
      z[i] = sum;
    }
  }
};

template <class T>
using TriangleKernels = List<Substitute<T>>;

}  // namespace linden::kernels
