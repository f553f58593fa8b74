#include "solve/direct/scaled_permutation.hpp"

#include "core/parallel.hpp"

namespace linden {

template <class T>
void ScaledPermutation::compute(const Csr<T>& A, bool always_match) {
  HostVector<double> magnitudes(A.nonzeros());
  parallel_for(A.nonzeros(), [&](Offset k) { magnitudes[k] = std::abs(A.value(k)); });
  Matching matching = (always_match ? maximum_product_matching : static_pivots)(*A.pattern(), magnitudes);
  magnitudes = HostVector<double>();
  if (ordering_ == FillOrdering::natural) {
    analysis_.perm = identity_permutation(A.rows());
  } else if (matching.column_of != matching_.column_of) {
    const std::shared_ptr<const Pattern> matched = permute(A, {}, invert(matching.column_of)).pattern();
    analysis_ = symbolic_analysis(*matched);
  }
  matching_ = std::move(matching);
}

template <class T>
Csr<Accumulator<T>> ScaledPermutation::apply(const Csr<T>& A) const {
  const LocalIndex n = A.rows();
  HostVector<LocalIndex> column_iperm(n);
  HostVector<double> column_scales(n);
  parallel_for(n, [&](LocalIndex j) {
    column_iperm[column(j)] = j;
    column_scales[j] = column_scale(j);
  });
  const Csr<T> P = permute(A, analysis_.perm, column_iperm);
  Pattern pattern{n, HostVector<Offset>(n + 1), {}};
  parallel_for(n, [&](LocalIndex i) {
    const bool lacks_diagonal = P.pattern()->find(i, i) < 0;
    pattern.offsets[i + 1] = P.length(i) + lacks_diagonal;
  });
  HostVector<Accumulator<T>> values(accumulate_offsets(pattern.offsets));
  pattern.indices.resize(values.size());
  for_each_row(pattern.offsets, [&](LocalIndex i) {
    Offset to = pattern.offsets[i], k = P.begin(i);
    const auto put = [&, scale = row_scale(i)](LocalIndex j, Accumulator<T> value) {
      pattern.indices[to] = j;
      values[to++] = scale * value * column_scales[j];
    };
    for (; k < P.end(i) && P.index(k) < i; ++k) put(P.index(k), P.value(k));
    if (k == P.end(i) || P.index(k) > i) put(i, 0);
    for (; k < P.end(i); ++k) put(P.index(k), P.value(k));
  });
  return {std::move(pattern), std::move(values)};
}

#define INSTANTIATE(T)                                           \
  template void ScaledPermutation::compute(const Csr<T>&, bool); \
  template Csr<Accumulator<T>> ScaledPermutation::apply(const Csr<T>&) const;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
