#pragma once

// For the GPU kernels that share out entries evenly, whatever the rows' lengths, and so cut rows into pieces.
// Later launches join the pieces' sums; atomics would not give the same bits every time.

#include "sparse/spmv/kernels.hpp"

namespace linden::kernels {

/// Takes the sum of a piece. The target is the row's number for a whole row, and ~k for `partials[k]`.
template <class T>
struct PieceSink {
  Operands<T> v;
  T* partials;
  LINDEN_HOST_DEVICE void take(LocalIndex target, T sum) const {
    if (target >= 0) {
      v.store(target, sum);
    } else {
      partials[~target] = sum;
    }
  }
};

/// The most terms that one thread sums. It is odd, so that full pieces start in different banks of
/// shared memory.
inline constexpr int longest_piece = 63;

struct Join {
  LocalIndex first, count, target;
};

template <class T>
struct JoinPieces {
  const Join* joins;
  PieceSink<T> sink;
  LINDEN_HOST_DEVICE void operator()(LocalIndex i) const {
    const Join join = joins[i];
    T sum(0);
    for (int k = 0; k < join.count; ++k) sum += sink.partials[join.first + k];
    sink.take(join.target, sum);
  }
};

}  // namespace linden::kernels
