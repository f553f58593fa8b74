#pragma once

#include "exec/cpu/pack.hpp"
#include "exec/cpu/threads.hpp"
#include "sparse/spmv/cpu/kernels.hpp"

namespace linden::kernels::inline LINDEN_SIMD_LEVEL {

/// A value for each row of a slice.
template <class T>
using SlicePack = Pack<T, slice_rows>;

/// Takes the finished sums of one column's rows, applies the update, and keeps x'y if asked to.
template <class T>
class RowSink {
 public:
  LINDEN_HOST_INLINE RowSink(const Operands<T>& v, bool dot) : v_(v), dot_(dot) {}

  LINDEN_HOST_INLINE const T* x() const { return v_.x; }

  LINDEN_HOST_INLINE void put(LocalIndex row, T sum) {
    v_.store(row, sum);
    if (dot_) xy_ += inner(v_.x[row], sum);
  }

  /// `Operands::store` for sixteen rows.
  template <class P>
  LINDEN_HOST_INLINE void put_pack(LocalIndex row, P sums) {
    if (v_.update == Update::assign) {
      if (dot_) lanes_ += P::load(v_.x + row) * sums;
    } else if (v_.update == Update::add) {
      sums += P::load(v_.y + row);
    } else {
      sums = P::load(v_.b + row) - sums;
      if (v_.update == Update::relax) {
        sums = v_.keep * P::load(v_.x + row) + v_.omega * (P::load(v_.d + row) * sums);
        if (v_.previous != 0) sums += v_.previous * P::load(v_.y + row);
      }
    }
    sums.store(v_.y + row);
  }

  LINDEN_HOST_INLINE void put_all(LocalIndex row, const T* sums, LocalIndex count) {
    LocalIndex k = 0;
    if constexpr (!is_complex<T>) {
      for (; k <= count - slice_rows; k += slice_rows) put_pack(row + k, SlicePack<T>::load(sums + k));
    }
    for (; k < count; ++k) put(row + k, sums[k]);
  }

  LINDEN_HOST_INLINE Sums<T> xy() const { return {dot_ ? xy_ + Accumulator<T>(lanes_.sum()) : xy_}; }

 private:
  Operands<T> v_;
  bool dot_;
  Accumulator<T> xy_{};
  SlicePack<Real<T>> lanes_{};
};

/// Calls `rows(from, to, sink)` to multiply [begin, end). One column goes in one call, with no
/// arithmetic for others. Several go a chunk at a time, so the matrix comes from memory once.
template <class T, class Rows>
Sums<T> multiply_rows(const Operands<T>& v, const Launch& launch, LocalIndex begin, LocalIndex end,
                      LocalIndex chunk, const Rows& rows) {
  const auto run = [&](const Operands<T>& column, LocalIndex from, LocalIndex to)
                       __attribute__((noinline, flatten)) {
                         RowSink<T> sink(column, launch.result != nullptr);
                         rows(from, to, sink);
                         return sink.xy();
                       };
  if (v.columns == 1) return run(v, begin, end);
  for (LocalIndex from = begin, to = 0; from < end; from = to) {
    to = end - from > chunk ? from + chunk : end;
    for (int j = 0; j < v.columns; ++j) run(v.column(j), from, to);
  }
  return {};
}

}  // namespace linden::kernels::inline LINDEN_SIMD_LEVEL
