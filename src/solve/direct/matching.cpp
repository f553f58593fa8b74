#include "solve/direct/matching.hpp"

#include <atomic>
#include <numeric>
#include <queue>

#include "core/parallel.hpp"

namespace linden {
namespace {

constexpr LocalIndex none = -1;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The assignment problem for the costs -log₂|a|, by shortest augmenting paths. The duals keep
/// cost(i, j) - u[i] - v[j] at zero on the matching and at least zero elsewhere.
class Assignment {
 public:
  explicit Assignment(const Csr<double>& sizes)
      : column_of(filled(sizes.rows(), none)),
        u(filled(sizes.rows(), infinity)),
        v(u),
        A_(sizes),
        cost_(A_.nonzeros()) {
    parallel_for(A_.nonzeros(), [&](Offset k) { cost_[k] = -std::log2(A_.value(k)); });
    start_duals();
    for (LocalIndex row = 0; row < n_; ++row) match_greedily(row);
    for (LocalIndex row = 0; row < n_; ++row) {
      if (column_of[row] == none) augment_from(row);
    }
    for (LocalIndex row = 0, column = 0; row < n_; ++row) {
      if (column_of[row] != none) continue;
      while (row_of_[column] != none) ++column;
      match(row, column);
    }
  }

  HostVector<LocalIndex> column_of;
  HostVector<double> u, v;

 private:
  double slack(LocalIndex row, Offset k) const { return cost_[k] - u[row] - v[A_.index(k)]; }
  void match(LocalIndex row, LocalIndex column) { column_of[row] = column, row_of_[column] = row; }

  void start_duals() {
    for_each_row(A_.offsets(), [&](LocalIndex row) {
      for (Offset k = A_.begin(row); k < A_.end(row); ++k) u[row] = std::min(u[row], cost_[k]);
      if (u[row] == infinity) u[row] = 0;
    });
    for (LocalIndex row = 0; row < n_; ++row) {
      for (Offset k = A_.begin(row); k < A_.end(row); ++k)
        v[A_.index(k)] = std::min(v[A_.index(k)], cost_[k] - u[row]);
    }
    std::replace(v.begin(), v.end(), infinity, 0.0);
  }

  void match_greedily(LocalIndex row) {
    LocalIndex best = none;
    for (Offset k = A_.begin(row); k < A_.end(row); ++k) {
      const LocalIndex column = A_.index(k);
      if (row_of_[column] == none && slack(row, k) <= 0 && (best == none || column == row)) best = column;
    }
    if (best != none) match(row, best);
  }

  /// Dijkstra's search for the nearest free column. Of equally near ones the oldest goes first, so
  /// among equal entries it is a breadth-first search.
  LocalIndex search(LocalIndex row) {
    using Candidate = std::tuple<double, Offset, LocalIndex>;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
    LocalIndex target = none;
    double reached = 0, shortest = infinity;
    for (Offset age = 0;;) {
      for (Offset k = A_.begin(row); k < A_.end(row); ++k) {
        const LocalIndex column = A_.index(k);
        const double distance = reached + std::max(slack(row, k), 0.0);
        if (distance >= std::min(shortest, distance_[column])) continue;
        if (distance_[column] == infinity) seen_.push_back(column);
        distance_[column] = distance, parent_[column] = row;
        if (row_of_[column] == none) {
          target = column, shortest = distance;
        } else {
          queue.emplace(distance, age++, column);
        }
      }
      while (!queue.empty() && std::get<0>(queue.top()) > distance_[std::get<2>(queue.top())]) queue.pop();
      if (queue.empty() || std::get<0>(queue.top()) >= shortest) return target;
      reached = std::get<0>(queue.top()), row = row_of_[std::get<2>(queue.top())];
      queue.pop();
    }
  }

  void augment_from(LocalIndex start) {
    seen_.clear();
    const LocalIndex target = search(start);
    if (target == none) {  // No later path can lead through these columns either.
      for (const LocalIndex column : seen_) distance_[column] = -infinity;
      return;
    }
    const double shortest = distance_[target];
    u[start] += shortest;
    for (const LocalIndex column : seen_) {
      const double gain = shortest - std::exchange(distance_[column], infinity);
      if (gain > 0) v[column] -= gain, u[row_of_[column]] += gain;
    }
    for (LocalIndex column = target; column != none;) {
      const LocalIndex row = parent_[column], freed = column_of[row];
      match(row, column);
      column = freed;
    }
  }

  const Csr<double>& A_;
  LocalIndex n_ = A_.rows();
  HostVector<double> cost_, distance_ = filled(n_, infinity);
  HostVector<LocalIndex> row_of_ = filled(n_, none), parent_ = filled(n_, none);
  std::vector<LocalIndex> seen_;
};

double power_of_two_near(double value) { return std::exp2(std::round(std::log2(value))); }

/// Ruiz's iteration: divides rows and columns by the roots of their largest entries until those are
/// near one. It keeps a symmetric matrix symmetric.
void equilibrate(const Csr<double>& A, Matching& scales) {
  constexpr int most_passes = 12;
  const Csr<double> columns = transpose(A);
  std::atomic<bool> settled = false;
  const auto improved = [&](const Csr<double>& lines, const HostVector<double>& own,
                            const HostVector<double>& other) {
    HostVector<double> result(own.size());
    for_each_row(lines.offsets(), [&](LocalIndex i) {
      double largest = 0;
      for (Offset k = lines.begin(i); k < lines.end(i); ++k)
        largest = std::max(largest, own[i] * lines.value(k) * other[lines.index(k)]);
      const bool fine = largest == 0 || (largest > 0.25 && largest < 4);
      result[i] = fine ? own[i] : own[i] / power_of_two_near(std::sqrt(largest));
      if (!fine) settled.store(false, std::memory_order_relaxed);
    });
    return result;
  };
  for (int pass = 0; pass < most_passes && !settled.exchange(true); ++pass) {
    HostVector<double> rows = improved(A, scales.row_scale, scales.column_scale);
    scales.column_scale = improved(columns, scales.column_scale, scales.row_scale);
    scales.row_scale = std::move(rows);
  }
}

}  // namespace

Matching maximum_product_matching(const Csr<double>& sizes) {
  const LocalIndex n = sizes.rows();
  Assignment solved(sizes);
  Matching result{std::move(solved.column_of), filled(n, 1.0), filled(n, 1.0)};
  // Along a chain of unequal entries the duals grow without bound; plain equilibration then serves.
  const auto moderate = [](double exponent) { return std::abs(exponent) < 100; };
  if (std::all_of(solved.v.begin(), solved.v.end(), moderate)) {
    parallel_for(n, [&](LocalIndex i) {
      result.row_scale[i] = std::exp2(std::clamp(std::round(solved.u[i]), -1000.0, 1000.0));
      result.column_scale[i] = std::exp2(std::round(solved.v[i]));
    });
  }
  equilibrate(sizes, result);  // The duals say nothing of what a singular matrix leaves unmatched.
  return result;
}

Matching heavy_diagonal(const Csr<double>& sizes) {
  constexpr double heavy_enough = 0.05;
  const LocalIndex n = sizes.rows();
  const HostVector<double> diagonal = linden::diagonal(sizes);
  if (!std::all_of(diagonal.begin(), diagonal.end(), [](double d) { return std::isnormal(d); }))
    return maximum_product_matching(sizes);
  Matching kept{HostVector<LocalIndex>(n), HostVector<double>(n), {}};
  std::iota(kept.column_of.begin(), kept.column_of.end(), 0);
  parallel_for(n, [&](LocalIndex i) { kept.row_scale[i] = 1 / power_of_two_near(std::sqrt(diagonal[i])); });
  kept.column_scale = kept.row_scale;
  equilibrate(sizes, kept);
  for (LocalIndex i = 0; i < n; ++i) {
    if (!(kept.row_scale[i] * diagonal[i] * kept.column_scale[i] >= heavy_enough))
      return maximum_product_matching(sizes);
  }
  return kept;
}

}  // namespace linden
