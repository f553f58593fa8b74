#include "solve/amg/coarsening/rules.hpp"
#include "solve/amg/device/aggregation_kernels.hpp"
#include "solve/amg/device/prolongators.hpp"

namespace linden::device {
namespace {

using Roots = Array<const LocalIndex>;

/// Adds aggregates around an MIS-2 of the nodes that have no root.
Roots add_aggregates(const Strength& strength, const Roots& roots) {
  const Executor& executor = strength.executor;
  const LocalIndex nodes = strength.nodes();
  const kernels::FreeGraph graph{strength.view(), roots.data()};
  const Array<kernels::MisKey> keys(executor, nodes), nearby(executor, nodes);
  executor.map(nodes, kernels::NominateRoots{graph, keys.data()});
  for (double undecided = nodes; undecided > 0;) {
    executor.map(nodes, kernels::SpreadKeys{graph, keys.data(), nearby.data()});
    undecided = reduce(executor, nodes, kernels::DecideRoots{graph, nearby.data(), keys.data()}).values[0];
  }
  const Array<LocalIndex> adopted(executor, nodes);
  executor.map(nodes, kernels::AdoptRoots{graph, keys.data(), adopted.data()});
  return adopted;
}

// Roots at random leave wide gaps, and without a second set those would swell the aggregates of the first.
CoarseNodes aggregate(const Strength& strength) {
  Roots roots = add_aggregates(strength, add_aggregates(strength, {}));
  for (const bool last : {false, true}) {
    const Array<LocalIndex> joined(strength.executor, strength.nodes());
    strength.executor.map(strength.nodes(),
                          kernels::JoinNeighbours{strength.view(), roots.data(), last, joined.data()});
    roots = joined;
  }
  return {strength.executor, roots};
}

template <class T>
Csr<T> tentative_prolongator(const Csr<T>& A, const CoarseNodes& aggregates, Modes<T>& modes) {
  const Executor& executor = A.executor;
  const Modes<T> fine = modes;
  if (fine.count > 0) {
    const Groups members = group_by_key(executor, aggregates.of, aggregates.count + 1);
    modes = {fine.count, fine.count,
             Array<T>(executor, std::size_t{1} * aggregates.count * fine.count * fine.count)};
    executor.map(aggregates.count,
                 kernels::OrthonormalizeModes<T>{members.offsets.data(), members.members.data(),
                                                 fine.block_size, fine.count, dependent_mode_share<T>,
                                                 fine.values.data(), modes.values.data()});
  }
  const int count = std::max(fine.count, 1);
  return build_rows<T>(executor, A.rows(), aggregates.count * count,
                       kernels::TentativeRows<T>{aggregates.of.data(), aggregates.count, fine.block_size,
                                                 count, fine.values.data()});
}

}  // namespace

CoarseNodes::CoarseNodes(const Executor& executor, const Array<const LocalIndex>& roots)
    : of(executor, roots.size()) {
  const auto nodes = static_cast<LocalIndex>(roots.size());
  const Array<Offset> numbers(executor, roots.size() + 1);
  executor.map(nodes, kernels::FlagRoots{roots.data(), numbers.data()});
  count = static_cast<LocalIndex>(accumulate_offsets(executor, numbers));
  executor.map(nodes, kernels::NumberByRoot{roots.data(), numbers.data(), count, of.data()});
}

template <class T>
Csr<T> aggregation_prolongator(const Csr<T>& A, const RowNorms<T>& norms, double threshold, double omega,
                               Modes<T>& modes) {
  const Strength strength = find_strength(A, norms, modes.block_size, /*symmetric=*/true, threshold);
  const CoarseNodes aggregates = aggregate(strength);
  // Dropping a coupling would spoil any mode but the constant.
  const Csr<T> smoother =
      build_rows<T>(A.executor, A.rows(), A.rows(),
                    kernels::SmoothingRows<T>{
                        A.view(), norms.diagonal.data(), modes.count == 0 ? strength.weights.data() : nullptr,
                        aggregates.of.data(), aggregates.count, modes.block_size, omega});
  return spgemm(smoother, tentative_prolongator(A, aggregates, modes));
}

template Csr<double> aggregation_prolongator(const Csr<double>&, const RowNorms<double>&, double, double,
                                             Modes<double>&);
template Csr<float> aggregation_prolongator(const Csr<float>&, const RowNorms<float>&, double, double,
                                            Modes<float>&);

}  // namespace linden::device
