#pragma once

#include "exec/arithmetic.hpp"

namespace linden::kernels {

/// Packs a halo's messages, and permutes vectors.
template <class T>
struct Gather {
  const LocalIndex* from;
  const T* x;
  T* y;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const { y[i] = x[from[i]]; }
};

}  // namespace linden::kernels
