#include "solve/amg/coarsening/rules.hpp"
#include "solve/amg/device/classical_kernels.hpp"
#include "solve/amg/device/prolongators.hpp"

namespace linden::device {
namespace {

CoarseNodes split_pmis(const Strength& strength) {
  const Executor& executor = strength.executor;
  const LocalIndex nodes = strength.nodes();
  const Csr<float> on = build_rows<float>(executor, nodes, nodes, kernels::StrongRows{strength.view()});
  const Csr<float> from = transpose(on);
  const kernels::Influences graph{on.view(), from.view()};
  const Array<LocalIndex> roots(executor, nodes), elected(executor, nodes);
  executor.map(nodes, kernels::StartPmis{graph, strength.largest.data(), roots.data()});
  for (double undecided = nodes; undecided > 0;) {
    executor.map(nodes, kernels::ElectCoarseNodes{graph, roots.data(), elected.data()});
    undecided =
        reduce(executor, nodes, kernels::MarkFineNodes{graph, elected.data(), roots.data()}).values[0];
  }
  return {executor, roots};
}

}  // namespace

template <class T>
Csr<T> classical_prolongator(const Csr<T>& A, const RowNorms<T>& norms, double threshold) {
  const Executor& executor = A.executor;
  const Strength strength = find_strength(A, norms, 1, /*symmetric=*/false, threshold);
  const CoarseNodes coarse = split_pmis(strength);
  const std::uint8_t* weights = strength.weights.data();
  const Array<T> sums(executor, A.rows());
  const Csr<T> right = build_rows<T>(
      executor, A.rows(), coarse.count,
      kernels::CoarseCouplings<T>{A.view(), weights, coarse.of.data(), coarse.count, sums.data()});
  const Csr<T> left =
      build_rows<T>(executor, A.rows(), A.rows(),
                    kernels::FineCouplings<T>{A.view(), weights, coarse.of.data(), coarse.count,
                                              norms.diagonal.data(), sums.data()});
  const Csr<T> P = spgemm(left, right);
  return build_rows<T>(executor, A.rows(), coarse.count,
                       kernels::TruncateRows<T>{P.view(), interpolation_entries_per_row});
}

template Csr<double> classical_prolongator(const Csr<double>&, const RowNorms<double>&, double);
template Csr<float> classical_prolongator(const Csr<float>&, const RowNorms<float>&, double);

}  // namespace linden::device
