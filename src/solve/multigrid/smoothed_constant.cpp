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
    constexpr Real<T> both[] = {0, 1};  // A product, where a branch would be mispredicted.
    const LocalIndex* of = aggregates.of.data();
    for (LocalIndex row = begin; row < end; ++row) {
      if (of[row] == CoarseNodes::none) {
        writer.append(0);
        continue;
      }
      const LocalIndex length = block.length(row), *neighbours = block.indices().data() + block.begin(row);
      const T* values = block.values().data() + block.begin(row);
      const std::uint8_t* weights = strength.weights.data() + block.begin(row);
      const auto [aggregate_of_term, terms] = sum.room(length + 1);
      T diagonal = 0, couplings = 0;
      for (LocalIndex k = 0; k < length; ++k) {
        const LocalIndex aggregate = of[neighbours[k]];
        const bool placed = aggregate != CoarseNodes::none;
        const T strong = both[weights[k] != 0] * values[k];
        // `none`, as an unsigned number, is beyond the columns: such terms are ignored.
        aggregate_of_term[k + 1] = std::min<std::uint32_t>(aggregate | -LocalIndex{weights[k] == 0}, columns);
        terms[k + 1] = strong;
        diagonal += both[placed] * (values[k] - strong);
        couplings += strong;
      }
      // Strong couplings have the sign opposite to the diagonal's, which lumping may leave too small.
      const Real<T> least = -std::real(couplings), lumped = std::real(diagonal);
      const auto step = static_cast<Real<T>>(-omega / (lumped / least > 1 ? lumped : least));
      for (LocalIndex k = 1; k <= length; ++k) terms[k] *= step;
      aggregate_of_term[0] = of[row], terms[0] = T(1) + step * diagonal;
      sum.commit(length + 1);
      sum.combine();
      sum.flush(writer);
    }
  };
  return {A.layout, build_rows<T>(split_rows_finely(block.offsets()), columns, write), aggregates.halo};
}

#define INSTANTIATE(T)                                                         \
  template Joined<T> piecewise_constant<T>(const Layout&, const CoarseNodes&); \
  template Joined<T> smoothed_constant(const Joined<T>&, const Strength&, const CoarseNodes&, double);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
