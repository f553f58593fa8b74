#pragma once

#include <cstdint>

#include "sparse/spmv/kernels.hpp"

namespace linden::kernels {

inline constexpr int largest_triangle_block = 32;

/// Substitution in blocks of `size` × `size`, each stored by columns: z[i] = factor d[k] r[i] - (N z)[k],
/// where stored block row k stands for the entries from i = rows[k] on. An item is a range of stored rows,
/// taken in order; it reads no z that another item writes. N's values are in W, and the arithmetic is in T.
template <class T, class W>
struct Substitute {
  static constexpr int grain = 1;
  int size;
  CsrView<W> N;  ///< Its indices are the first entries of z that the blocks multiply.
  const LocalIndex *ranges, *rows;
  const T* d;  ///< Null for identities; `factor` is then left out too.
  Real<T> factor;
  const T* r;  ///< May be z.
  T* z;

  LINDEN_HOST_DEVICE void operator()(LocalIndex item) const {
    switch (size) {
      case 1:
        return sweep<1>(item);
      case 2:
        return sweep<2>(item);
      case 3:
        return sweep<3>(item);
      case 4:
        return sweep<4>(item);
      case 5:
        return sweep<5>(item);
      case 6:
        return sweep<6>(item);
      default:
        return sweep<0>(item);
    }
  }

  /// `Size` is 0 for any.
  template <int Size>
  LINDEN_HOST_DEVICE void sweep(LocalIndex item) const {
    const int n = Size > 0 ? Size : size;
    for (Offset k = ranges[item], end = ranges[item + 1]; k < end; ++k) {
      const LocalIndex first = rows[k];
      T sums[Size > 0 ? Size : largest_triangle_block];
      for (int i = 0; i < n; ++i) sums[i] = d ? T(0) : r[first + i];
      if (d) {
        if constexpr (Size > 1) prefetch<Size * Size>(d + k * n * n);
        subtract_product(n, d + k * n * n, r + first, sums);
        for (int i = 0; i < n; ++i) sums[i] = -factor * sums[i];
      }
      Offset at = N.offsets[k];
      if constexpr (Size == 1) {
        // A second sum, so that each multiply-add need not wait for the one before it.
        T other = 0;
        prefetch<1>(N.values + at);
        prefetch<1>(N.indices + at);
        for (; at + 2 < N.offsets[k + 1]; at += 2) {
          sums[0] -= T(N.values[at]) * z[N.indices[at]];
          other -= T(N.values[at + 1]) * z[N.indices[at + 1]];
        }
        sums[0] += other;
      }
      for (; at < N.offsets[k + 1]; ++at) {
        if constexpr (Size > 1) prefetch<Size * Size>(N.values + at * n * n);
        subtract_product(n, N.values + at * n * n, z + N.indices[at], sums);
      }
      for (int i = 0; i < n; ++i) z[first + i] = sums[i];
    }
  }

  /// On a processor, asks for the `Count` values that a stream will reach in a few hundred nanoseconds.
  template <int Count, class V>
  __attribute__((always_inline)) LINDEN_HOST_DEVICE static void prefetch([[maybe_unused]] const V* position) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__) && !defined(__SYCL_DEVICE_ONLY__)
    constexpr std::uintptr_t line = 64, distance = 2048;
    const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(position) + distance;
    for (std::uintptr_t at = first; at < first + Count * sizeof(V); at += line)
      __builtin_prefetch(
          reinterpret_cast<const void*>(at));  // NOLINT(performance-no-int-to-ptr): past the end.
#endif
  }

  template <class V>
  LINDEN_HOST_DEVICE static void subtract_product(int n, const V* block, const T* x, T* sums) {
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) sums[i] -= T(block[j * n + i]) * x[j];
    }
  }
};

template <class T>
using TriangleKernels = List<Substitute<T, T>>;

}  // namespace linden::kernels
