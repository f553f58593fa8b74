#include "solve/direct/arrangement.hpp"

#include <numeric>

#include "core/parallel.hpp"

namespace linden {

template <class T>
void Arrangement::fit(const Csr<T>& A) {
  HostVector<double> sizes(A.nonzeros());
  parallel_for(A.nonzeros(), [&](Offset k) { sizes[k] = std::abs(A.value(k)); });
  fit_sizes({A.pattern(), std::move(sizes)});
}

void Arrangement::fit_sizes(const Csr<double>& sizes) {
  Matching matching = heavy_diagonal(sizes);
  if (!dissected_) {
    elimination_.order.resize(sizes.rows());
    std::iota(elimination_.order.begin(), elimination_.order.end(), 0);
  } else if (matching.column_of != matching_.column_of) {
    elimination_ = dissect(*permute(sizes, {}, invert(matching.column_of)).pattern());
  }
  matching_ = std::move(matching);
}

template <class T>
Csr<Wide<T>> Arrangement::arranged(const Csr<T>& A) const {
  const LocalIndex n = A.rows();
  HostVector<LocalIndex> place(n);
  HostVector<double> column_scales(n);
  parallel_for(n, [&](LocalIndex j) { place[column(j)] = j, column_scales[j] = column_scale(j); });
  const Csr<T> P = permute(A, elimination_.order, place);
  Pattern pattern{n, HostVector<Offset>(n + 1), {}};
  parallel_for(n, [&](LocalIndex i) {
    pattern.offsets[i + 1] = P.length(i) + 1 - (P.lower_bound(i, i + 1) - P.lower_bound(i, i));
  });
  HostVector<Wide<T>> values(accumulate_offsets(pattern.offsets));
  pattern.indices.resize(values.size());
  for_each_row(pattern.offsets, [&](LocalIndex i) {
    Offset to = pattern.offsets[i], k = P.begin(i);
    const auto put = [&, scale = row_scale(i)](LocalIndex j, Wide<T> value) {
      pattern.indices[to] = j, values[to++] = scale * value * column_scales[j];
    };
    for (; k < P.end(i) && P.index(k) < i; ++k) put(P.index(k), P.value(k));
    if (k == P.end(i) || P.index(k) > i) put(i, 0);
    for (; k < P.end(i); ++k) put(P.index(k), P.value(k));
  });
  return {std::move(pattern), std::move(values)};
}

#define INSTANTIATE(T)                           \
  template void Arrangement::fit(const Csr<T>&); \
  template Csr<Wide<T>> Arrangement::arranged(const Csr<T>&) const;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
