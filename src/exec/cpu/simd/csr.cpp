#include "exec/cpu/simd/sink.hpp"

namespace linden::LINDEN_SIMD_LEVEL {
namespace {

using kernels::CsrProduct;

template <class T>
LINDEN_HOST_INLINE T sum_entries(const kernels::CsrView<T>& A, Offset k, Offset end, const T* x) {
  T even(0), odd(0);
  if constexpr (!is_complex<T>) {
    if (end - k >= 2 * slice_rows) {
      Pack<T> sums{};
      for (; k <= end - slice_rows; k += slice_rows)
        sums += Pack<T>::load(A.values + k) * Pack<T>::gather(x, A.indices + k);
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
void multiply_cut_rows(const CsrProduct<T>& kernel, const Launch& launch, Sink<T>& sink) {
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
    run_parts(launch.size, launch, share);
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

template <class T>
void multiply(const void* bytes, const Launch& launch) {
  const auto kernel = unpack<CsrProduct<T>>(bytes);
  Sums<T> at_cuts{};
  for (int j = 0; j < kernel.v.columns; ++j) {
    Sink<T> sink(kernel.v.column(j), launch.result != nullptr);
    multiply_cut_rows(kernel, launch, sink);
    at_cuts = sink.xy();
  }
  run_parts(launch.size, launch, [&](int part) {
    Sums<T> xy =
        multiply_rows(kernel.v, launch, kernel.cuts[part].row + 1, kernel.cuts[part + 1].row, 512,
                      [A = kernel.A](LocalIndex from, LocalIndex to, Sink<T>& sink) {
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

}  // namespace

void add_csr_products(KernelTable& table) {
  table.add(typeid(CsrProduct<double>).name(), multiply<double>);
  table.add(typeid(CsrProduct<float>).name(), multiply<float>);
  table.add(typeid(CsrProduct<kernels::Complex>).name(), multiply<kernels::Complex>);
}

}  // namespace linden::LINDEN_SIMD_LEVEL
