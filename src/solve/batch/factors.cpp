#include "solve/batch/factors.hpp"

#include "core/parallel.hpp"

namespace linden {
namespace {

/// Finds supernodes within a row of L: a column's entries are among its parent's, so two such columns with
/// equally many entries below this row have the same ones.
void mark_runs(std::span<kernels::EarlierStep> row, std::span<const LocalIndex> parent,
               std::span<const Offset> offsets) {
  const auto left = [&](const kernels::EarlierStep& entry) {
    return offsets[entry.step + 1] - entry.position;
  };
  for (std::size_t first = 0, e = 1; e < row.size(); ++e) {
    const bool alike = parent[row[e - 1].step] == row[e].step && left(row[e - 1]) == left(row[e]);
    if (alike && row[first].run < kernels::EarlierStep::longest_run) {
      ++row[first].run;
    } else {
      first = e;
    }
  }
}

}  // namespace

// A row of L is the union of the paths from A's entries up the elimination tree (Liu 1990).
LduPlan::LduPlan(const Pattern& A, const SymbolicAnalysis& analysis, bool is_symmetric)
    : symmetric(is_symmetric), perm(analysis.perm), offsets(A.rows() + 1), earlier_offsets(1, 0) {
  const LocalIndex n = A.rows();
  for (LocalIndex k = 0; k < n; ++k) offsets[k + 1] = analysis.column_counts[k] - 1;
  unknowns.resize(accumulate_offsets(offsets));
  lower_sources.assign(unknowns.size(), -1);
  upper_sources.assign(symmetric ? 0 : unknowns.size(), -1);
  earlier.reserve(unknowns.size());
  const auto source = [&](LocalIndex i, LocalIndex j) {
    return static_cast<LocalIndex>(A.find(perm[i], perm[j]));
  };

  const Graph graph = adjacency_graph(A);
  const HostVector<LocalIndex> iperm = invert(perm);
  std::vector<LocalIndex> last_row(n, -1);
  std::vector<Offset> column_end(offsets.begin(), offsets.end());
  for (LocalIndex k = 0; k < n; ++k) {
    for (const LocalIndex neighbour : graph.neighbours(perm[k])) {
      const LocalIndex leaf = iperm[neighbour];
      if (leaf > k) continue;
      for (LocalIndex j = leaf; j != k && last_row[j] != k; j = analysis.parent[j]) {
        last_row[j] = k;
        earlier.push_back({j, static_cast<LocalIndex>(column_end[j])});
        unknowns[column_end[j]++] = perm[k];
      }
      lower_sources[column_end[leaf] - 1] = source(k, leaf);
      if (!symmetric) upper_sources[column_end[leaf] - 1] = source(leaf, k);
    }
    pivot_sources.push_back(source(k, k));
    const std::span row = std::span(earlier).subspan(earlier_offsets.back());
    std::ranges::sort(row, {}, &kernels::EarlierStep::step);
    mark_runs(row, analysis.parent, offsets);
    earlier_offsets.push_back(std::ssize(earlier));
  }
}

void LduPlan::factorize(const Csr<double>& A) {
  lower.resize(unknowns.size());
  upper.resize(upper_sources.size());
  inverse_pivots.resize(perm.size());
  HostVector<double> pivots(perm.size()), work(perm.size());
  const kernels::BatchFactorize<true> kernel{
      .pattern = {perm.data(), offsets.data(), unknowns.data(), A.rows()},
      .earlier_offsets = earlier_offsets.data(),
      .earlier = earlier.data(),
      .lower_sources = lower_sources.data(),
      .upper_sources = upper_sources.data(),
      .pivot_sources = pivot_sources.data(),
      .matrix = {const_cast<double*>(A.values().data())},
      .work = {work.data()},
      .factors = {
          {lower.data()}, {(symmetric ? lower : upper).data()}, {pivots.data()}, {inverse_pivots.data()}}};
  kernel.run<kernels::OneLane>({});
  earlier = HostVector<kernels::EarlierStep>();
  lower_sources = HostVector<LocalIndex>();
  upper_sources = HostVector<LocalIndex>();
}

BatchFactors::BatchFactors(const BatchMath& math, const std::shared_ptr<const LduPlan>& factorization)
    : math_(math), shared_(!factorization->inverse_pivots.empty()) {
  const LduPlan& plan = *factorization;
  const auto keep = [&]<class T>(const HostVector<T>& items) {
    kept_.push_back(share(math.executor(), std::as_bytes(std::span(items)), factorization));
    return reinterpret_cast<const T*>(kept_.back().data());
  };
  const auto values = [&](const HostVector<double>& for_all, std::size_t rows) -> kernels::BatchView {
    if (shared_) return {const_cast<double*>(keep(for_all))};
    return batches_.emplace_back(math.make(static_cast<Offset>(rows)));
  };
  const auto steps = static_cast<LocalIndex>(plan.perm.size());
  kernel_.items = 1;
  kernel_.pattern = {keep(plan.perm), keep(plan.offsets), keep(plan.unknowns), steps};
  kernels::FactorValues& factors = kernel_.factors;
  factors.lower = values(plan.lower, plan.unknowns.size());
  factors.upper = plan.symmetric ? factors.lower : values(plan.upper, plan.unknowns.size());
  factors.inverse_pivots = values(plan.inverse_pivots, steps);
  if (shared_) return;
  factors.pivots = values({}, steps);
  kernel_.work = values({}, steps);
  kernel_.earlier_offsets = keep(plan.earlier_offsets);
  kernel_.earlier = keep(plan.earlier);
  kernel_.lower_sources = keep(plan.lower_sources);
  kernel_.upper_sources = keep(plan.upper_sources);
  kernel_.pivot_sources = keep(plan.pivot_sources);
}

void BatchFactors::factorize(const Batch& values) {
  kernel_.matrix = values;
  math_.launch(kernel_);
}

void BatchFactors::solve(const Batch& b, const Batch& x) const {
  if (shared_) return math_.launch(kernels::BatchSubstitute<true>{1, kernel_.pattern, kernel_.factors, b, x});
  math_.launch(kernels::BatchSubstitute<false>{1, kernel_.pattern, kernel_.factors, b, x});
}

}  // namespace linden
