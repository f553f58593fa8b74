#include "solve/multigrid/prolongation.hpp"
#include "sparse/row_sum.hpp"

namespace linden {

template <class T>
Joined<T> piecewise_constant(const Layout& fine, const CoarseNodes& aggregates) {
  Pattern pattern{aggregates.halo->extent(), HostVector<Offset>(fine.owned() + 1), {}};
  parallel_for(fine.owned(),
               [&](LocalIndex i) { pattern.offsets[i + 1] = aggregates.of[i] != CoarseNodes::none; });
  const Offset count = accumulate_offsets(pattern.offsets);
  pattern.indices.resize(count);
  parallel_for(fine.owned(), [&](LocalIndex i) {
    if (aggregates.of[i] != CoarseNodes::none) pattern.indices[pattern.offsets[i]] = aggregates.of[i];
  });
  return {fine, {std::move(pattern), filled(count, T(1))}, aggregates.halo};
}

// Weak couplings go to the diagonal, which keeps the row's sum, and so keeps constants exact.
template <class T>
Joined<T> smoothed_constant(const Joined<T>& A, const Strength& strength, const CoarseNodes& aggregates,
                            double omega) {
  const Csr<T>& block = A.block;
  const LocalIndex columns = aggregates.halo->extent();
  const auto write = [&](LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
    RowSum<T> sum(columns);
    const LocalIndex* of = aggregates.of.data();
    for (LocalIndex row = begin; row < end; ++row) {
      if (of[row] == CoarseNodes::none) {
        writer.append(0);
        continue;
      }
      const auto [aggregate_of_term, terms] = sum.room(block.length(row) + 1);
      Offset count = 0;
      T diagonal = 0, couplings = 0;
      for (Offset k = block.begin(row), stop = block.end(row); k < stop; ++k) {
        const LocalIndex aggregate = of[block.index(k)];
        const T value = block.value(k);
        const bool strong = strength.weights[k] != 0, placed = aggregate != CoarseNodes::none;
        aggregate_of_term[count] = aggregate, terms[count] = value;
        count += strong & placed;
        diagonal += static_cast<Real<T>>(!strong & placed) * value;
        couplings += static_cast<Real<T>>(strong) * value;
      }
      // Strong couplings have the sign opposite to the diagonal's, which lumping may leave too small.
      const Real<T> least = -std::real(couplings), lumped = std::real(diagonal);
      const auto step = static_cast<Real<T>>(-omega / (lumped / least > 1 ? lumped : least));
      for (Offset k = 0; k < count; ++k) terms[k] *= step;
      aggregate_of_term[count] = of[row], terms[count] = T(1) + step * diagonal;
      sum.commit(count + 1);
      sum.flush(writer);
    }
  };
  return {A.layout, build_rows<T>(split_rows(block.offsets()), columns, write), aggregates.halo};
}

#define INSTANTIATE(T)                                                         \
  template Joined<T> piecewise_constant<T>(const Layout&, const CoarseNodes&); \
  template Joined<T> smoothed_constant(const Joined<T>&, const Strength&, const CoarseNodes&, double);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
