#include "solve/amg/coarsening/non_galerkin.hpp"

#include <array>

#include "comm/where.hpp"
#include "core/simd_dispatch.hpp"
#include "sparse/entrywise.hpp"
#include "sparse/row_sum.hpp"
#include "sparse/sample.hpp"

namespace linden {

bool suits_non_galerkin(const Strength& strength, const CoarseNodes& aggregates) {
  enum Count { rows, filtered, unfiltered, counts };
  std::array<double, counts> sums{};
  const auto distinct = [](std::vector<LocalIndex>& list) {
    std::ranges::sort(list);
    return static_cast<double>(std::unique(list.begin(), list.end()) - list.begin());
  };
  const Pattern& graph = *strength.graph;
  sample(strength.nodes(), 256, [&](LocalIndex i) {
    if (aggregates.of[i] == CoarseNodes::none) return;
    std::vector<LocalIndex> strong{aggregates.of[i]}, all = strong;
    for (Offset k = graph.offsets[i]; k < graph.offsets[i + 1]; ++k) {
      const LocalIndex aggregate = aggregates.of[graph.indices[k]];
      if (aggregate == CoarseNodes::none) continue;
      all.push_back(aggregate);
      if (strength.weights[k]) strong.push_back(aggregate);
    }
    sums[rows] += 1;
    sums[filtered] += distinct(strong);
    sums[unfiltered] += distinct(all);
  });
  comm_of(strength.halo->layout()).all_reduce<double>(sums, Combine::sum);
  // Entries in a row of the prolongator: about 2.5 on a plane, and 3.5 or more in space.
  constexpr double least_width = 3, most_widening = 2;
  return sums[filtered] > least_width * sums[rows] && sums[unfiltered] < most_widening * sums[filtered];
}

// With B = A Q = D (Q - P) / ω, the product is (Q - D⁻¹B / ρ)' B. Each rank sums over its own fine rows.
template <class T>
GalerkinProduct<T> non_galerkin_product(const GhostedCsr<T>& P, std::span<const T> diagonal,
                                        const CoarseNodes& aggregates, double omega, double radius) {
  // The second factor of smoothing, which is left out, would take about this share of the energy away.
  constexpr double kept_energy = 0.55;
  const auto factor = static_cast<Real<T>>(kept_energy / omega),
             step = static_cast<Real<T>>(1 / radius / omega);
  const Csr<T> R = conjugate_transpose(P.block);
  const auto write = [&](LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
    RowSum<T> sum(P.block.columns());
    std::vector<T> of_P;
    for (LocalIndex row = begin; row < end; ++row) {
      const LocalIndex length = R.length(row);
      const LocalIndex* fine = R.indices().data() + R.begin(row);
      const T* restriction = R.values().data() + R.begin(row);
      if (std::ssize(of_P) < length) of_P.resize(2 * length);
      const auto [columns, of_Q] = sum.room(length);
      for (LocalIndex k = 0; k < length; ++k) {
        // Later rows mostly need the fine rows just after these.
        prefetch(aggregates.of.data(), fine[k] + Offset{32});
        prefetch(diagonal.data(), fine[k] + Offset{24});
        columns[k] = aggregates.of[fine[k]];
        const auto tentative = static_cast<Real<T>>(columns[k] == row);
        of_Q[k] = factor * diagonal[fine[k]] * (tentative - step * (tentative - restriction[k]));
        of_P[k] = -of_Q[k];
      }
      sum.commit(length);
      sum.add_rows(fine, of_P.data(), length, P.block);
      sum.combine();
      sum.flush(writer);
    }
  };
  const std::vector<LocalIndex> cuts = split_rows(R.offsets(), fine_parts_for(4 * R.nonzeros()));
  Csr<T> sums =
      build_rows<T>(cuts, P.block.columns(), [&](LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
        with_wide_simd([&] { write(begin, end, writer); });
      });
  GhostedCsr<T> coarse = sum_to_owners(std::exchange(sums, {}), *P.halo, P.halo);
  return {sum_to_owners(R, *P.halo, empty_halo(P.layout)), std::move(coarse)};
}

#define INSTANTIATE(T)                                                                       \
  template GalerkinProduct<T> non_galerkin_product(const GhostedCsr<T>&, std::span<const T>, \
                                                   const CoarseNodes&, double, double);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
