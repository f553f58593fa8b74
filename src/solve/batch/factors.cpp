#include "solve/batch/factors.hpp"

#include "core/parallel.hpp"

namespace linden {
namespace {

constexpr LocalIndex none = -1;

LocalIndex position_in(const Pattern& A, LocalIndex row, LocalIndex column) {
  const LocalIndex *begin = A.indices.data() + A.offsets[row], *end = A.indices.data() + A.offsets[row + 1];
  const LocalIndex* found = std::lower_bound(begin, end, column);
  return found != end && *found == column ? static_cast<LocalIndex>(found - A.indices.data()) : none;
}

/// For each step, the earlier steps that A + Aᵀ joins it to.
std::vector<std::vector<LocalIndex>> earlier_neighbours(const Pattern& A, std::span<const LocalIndex> order) {
  const HostVector<LocalIndex> step_of = invert(order);
  std::vector<std::vector<LocalIndex>> neighbours(A.rows());
  for (LocalIndex row = 0; row < A.rows(); ++row) {
    for (Offset k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
      const auto [first, last] = std::minmax(step_of[row], step_of[A.indices[k]]);
      if (first != last) neighbours[last].push_back(first);
    }
  }
  return neighbours;
}

/// A column's entries are among those of its parent, so two with as many left have the same.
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
Elimination::Elimination(const Pattern& A, HostVector<LocalIndex> given_order, bool is_symmetric)
    : symmetric(is_symmetric),
      order(std::move(given_order)),
      offsets(A.rows() + 1, 0),
      earlier_offsets(1, 0) {
  const LocalIndex n = A.rows();
  const std::vector<std::vector<LocalIndex>> neighbours = earlier_neighbours(A, order);
  std::vector<LocalIndex> parent(n, none), last_row(n, none);
  for (LocalIndex k = 0; k < n; ++k) {
    last_row[k] = k;
    for (LocalIndex j : neighbours[k]) {
      for (; last_row[j] != k; j = parent[j]) {
        last_row[j] = k;
        if (parent[j] == none) parent[j] = k;
        earlier.push_back({j, static_cast<LocalIndex>(offsets[j + 1]++)});
      }
    }
    std::ranges::sort(std::span(earlier).subspan(earlier_offsets.back()), {}, &kernels::EarlierStep::step);
    earlier_offsets.push_back(std::ssize(earlier));
  }
  unknowns.resize(accumulate_offsets(offsets));
  lower_sources.assign(unknowns.size(), none);
  upper_sources.assign(symmetric ? 0 : unknowns.size(), none);
  std::vector<LocalIndex> position(n);
  for (LocalIndex k = 0; k < n; ++k) {
    for (Offset e = earlier_offsets[k]; e < earlier_offsets[k + 1]; ++e) {
      position[earlier[e].step] = earlier[e].position += static_cast<LocalIndex>(offsets[earlier[e].step]);
      unknowns[earlier[e].position] = order[k];
    }
    mark_runs(std::span(earlier).first(earlier_offsets[k + 1]).subspan(earlier_offsets[k]), parent, offsets);
    for (const LocalIndex j : neighbours[k]) {
      lower_sources[position[j]] = position_in(A, order[k], order[j]);
      if (!symmetric) upper_sources[position[j]] = position_in(A, order[j], order[k]);
    }
    pivot_sources.push_back(position_in(A, order[k], order[k]));
  }
}

void Elimination::factorize(const Csr<double>& A) {
  lower.resize(unknowns.size());
  upper.resize(upper_sources.size());
  inverse_pivots.resize(order.size());
  HostVector<double> pivots(order.size()), work(order.size());
  const kernels::BatchFactorize<true> kernel{
      .pattern = {order.data(), offsets.data(), unknowns.data(), A.rows()},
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

BatchFactors::BatchFactors(const BatchMath& math, const std::shared_ptr<const Elimination>& elimination)
    : math_(math), shared_(!elimination->inverse_pivots.empty()) {
  const Elimination& plan = *elimination;
  const auto keep = [&]<class T>(const HostVector<T>& items) {
    kept_.push_back(share(math.executor(), std::as_bytes(std::span(items)), elimination));
    return reinterpret_cast<const T*>(kept_.back().data());
  };
  const auto values = [&](const HostVector<double>& for_all, std::size_t rows) -> kernels::BatchView {
    if (shared_) return {const_cast<double*>(keep(for_all))};
    return batches_.emplace_back(math.make(static_cast<Offset>(rows)));
  };
  const auto steps = static_cast<LocalIndex>(plan.order.size());
  kernel_.items = 1;
  kernel_.pattern = {keep(plan.order), keep(plan.offsets), keep(plan.unknowns), steps};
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
