#pragma once

#include "sparse/spmv/cpu/sink.hpp"
#include "sparse/spmv/csr/cpu_kernel.hpp"

namespace linden::kernels {
namespace {

template <class T>
LINDEN_HOST_INLINE T sum_entries(const CsrView<T>& A, Offset k, Offset end, const T* x) {
  T even(0), odd(0);
  if constexpr (!is_complex<T>) {
    if (end - k >= 2 * slice_rows) {
      SlicePack<T> sums{};
      for (; k <= end - slice_rows; k += slice_rows)
        sums += SlicePack<T>::load(A.values + k) * SlicePack<T>::gather(x, A.indices + k);
      even = sums.sum();
    }
  }
  for (; k + 1 < end; k += 2) {
    even += A.values[k] * x[A.indices[k]];
    odd += A.values[k + 1] * x[A.indices[k + 1]];
  }
  if (k < end) even += A.values[k] * x[A.indices[k]];
  return even + odd;
}

/// The rows at the cuts, of which each part sums its own share.
template <class T>
void multiply_cut_rows(const CsrSpmv<T>& kernel, const Launch& launch, RowSink<T>& sink) {
  struct Shares {
    T first, last;
  } shares[most_parts];
  const auto share = [&](int part) {
    const auto [from, to] = std::pair(kernel.cuts[part], kernel.cuts[part + 1]);
    const bool within_a_row = from.row == to.row;
    shares[part] = {
        within_a_row ? T(0) : sum_entries(kernel.A, from.entry, kernel.A.offsets[from.row + 1], sink.x()),
        sum_entries(kernel.A, within_a_row ? from.entry : kernel.A.offsets[to.row], to.entry, sink.x())};
  };
  bool split = false;
  for (int part = 0; part < launch.size; ++part)
    split |= kernel.cuts[part].entry > kernel.A.offsets[kernel.cuts[part].row];
  if (split) {
    launch_parts(launch.size, launch, share);
  } else {
    for (int part = 0; part < launch.size; ++part) share(part);
  }
  T carried(0);
  for (int part = 0; part < launch.size; ++part) {
    if (kernel.cuts[part].row < kernel.cuts[part + 1].row) {
      sink.put(kernel.cuts[part].row, carried + shares[part].first);
      carried = T(0);
    }
    carried += shares[part].last;
  }
}

}  // namespace

template <class T>
template <class Level>
void CsrSpmv<T>::run(const Launch& launch) const {
  Sums<T> at_cuts{};
  for (int j = 0; j < v.columns; ++j) {
    RowSink<T> sink(v.column(j), launch.result != nullptr);
    multiply_cut_rows(*this, launch, sink);
    at_cuts = sink.xy();
  }
  launch_parts(launch.size, launch, [&](int part) {
    Sums<T> xy =
        multiply_rows(v, launch, cuts[part].row + 1, cuts[part + 1].row, 512,
                      [A = A](LocalIndex from, LocalIndex to, RowSink<T>& sink) {
                        for (LocalIndex row = from; row < to; ++row) {
                          prefetch_ahead(A.values + A.offsets[row]);
                          prefetch_ahead(A.indices + A.offsets[row]);
                          sink.put(row, sum_entries(A, A.offsets[row], A.offsets[row + 1], sink.x()));
                        }
                      });
    if (part == 0) combine_into(xy, at_cuts);
    return xy;
  });
}

}  // namespace linden::kernels
