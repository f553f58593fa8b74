#pragma once

#include "kernels/arithmetic.hpp"

namespace linden::kernels {

/// No two of `to` are the same.
template <class T>
struct PutPart {
  const LocalIndex* to;
  const T* x;
  T* y;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const { y[to[i]] = x[i]; }
};

template <class T>
using SplitKernels = List<PutPart<T>>;

}  // namespace linden::kernels
