#include "solve/driver/scaling/balancing.hpp"

#include <array>
#include <limits>

#include "core/parallel.hpp"

namespace linden {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double scaled_diagonal(const Magnitudes& A, const Exponents& scales, LocalIndex i) {
  return scales.rows[i] + A.diagonal(i) + scales.columns[i];
}

void shift(Exponents& scales, LocalIndex i, double by) {
  scales.rows[i] += by;
  scales.columns[i] += by;
}

/// Of a number for each row, over all ranks.
struct Statistics {
  double count = 0, sum = 0, squares = 0, largest = 0;
};

/// Calls `size(row)` on the threads, and adds up what is not NaN in an order that does not depend on them.
template <class Size>
Statistics statistics_of(const Magnitudes& A, const Size& size) {
  constexpr Offset run = 1 << 13;
  std::vector<Statistics> runs((A.rows() + run - 1) / run);
  const int parts = parts_for(A.rows());
  for_each_part(parts, [&](int part) {
    for (Offset n = std::ssize(runs) * part / parts; n < std::ssize(runs) * (part + 1) / parts; ++n) {
      Statistics own;
      for (Offset i = n * run, end = std::min<Offset>(i + run, A.rows()); i < end; ++i) {
        const double value = size(static_cast<LocalIndex>(i));
        if (std::isnan(value)) continue;
        own = {own.count + 1, own.sum + value, own.squares + value * value, std::max(own.largest, value)};
      }
      runs[n] = own;
    }
  });
  std::array<double, 3> sums{};
  double largest = 0;
  for (const Statistics& own : runs) {
    sums = {sums[0] + own.count, sums[1] + own.sum, sums[2] + own.squares};
    largest = std::max(largest, own.largest);
  }
  A.comm().all_reduce<double>(sums, Combine::sum);
  return {sums[0], sums[1], sums[2], A.comm().max(largest)};
}

/// Replaces each value with its group's mean, as a whole number. A negative group stands for none.
void round_by_groups(const Communicator& comm, std::span<const LocalIndex> group, LocalIndex groups,
                     HostVector<double>& values) {
  std::vector<double> sums(2 * Offset{groups});
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (group[i] < 0) continue;
    sums[group[i]] += values[i];
    ++sums[groups + group[i]];
  }
  comm.all_reduce<double>(sums, Combine::sum);
  for (LocalIndex g = 0; g < groups; ++g) sums[g] = std::round(sums[g] / sums[groups + g]);
  parallel_for(std::ssize(values),
               [&](Offset i) { values[i] = group[i] < 0 ? std::round(values[i]) : sums[group[i]]; });
}

/// If the values lie in clusters that are narrow and well apart, rounds them by clusters and returns true.
bool round_by_clusters(const Communicator& comm, HostVector<double>& values) {
  constexpr int bins = 4096, widest = 4;
  const auto bin_of = [](double value) {
    return static_cast<int>(std::clamp(value + bins / 2.0, 1.0, bins - 1.0));
  };
  std::vector<std::int64_t> used(bins);
  for (const double value : values) used[bin_of(value)] = 1;
  comm.all_reduce<std::int64_t>(used, Combine::max);
  std::vector<LocalIndex> cluster(bins);
  for (int bin = 1, width = 0; bin < bins; ++bin) {
    width = used[bin] ? width + 1 : 0;
    if (width > widest) return false;
    cluster[bin] = cluster[bin - 1] + (width == 1 ? 1 : 0);
  }
  // Rows that each have a unit of their own also form clusters, but many.
  constexpr LocalIndex most_fields = 8;
  if (cluster.back() > most_fields) return false;
  HostVector<LocalIndex> group(values.size());
  parallel_for(std::ssize(values), [&](Offset i) { group[i] = cluster[bin_of(values[i])]; });
  round_by_groups(comm, group, cluster.back() + 1, values);
  return true;
}

/// What brings the largest coupling of each constraint's row and column to one, where a constraint is a row
/// with no diagonal entry. Zero for other rows, and for couplings among constraints alone.
Exponents constraint_changes(const Magnitudes& A, const Exponents& scales) {
  const auto without_constraints = [&](const HostVector<double>& exponents) {
    HostVector<double> kept(A.rows());
    parallel_for(A.rows(), [&](LocalIndex i) { kept[i] = A.has_diagonal(i) ? exponents[i] : -infinity; });
    return kept;
  };
  Exponents changes{A.largest_couplings({scales.rows, without_constraints(scales.columns)}).rows,
                    A.largest_couplings({without_constraints(scales.rows), scales.columns}).columns};
  for (HostVector<double>* side : {&changes.rows, &changes.columns}) {
    parallel_for(A.rows(), [&](LocalIndex i) {
      double& value = (*side)[i];
      value = A.has_diagonal(i) || !std::isfinite(value) ? 0 : -value;
    });
  }
  return changes;
}

void add(const Exponents& changes, Exponents& scales) {
  parallel_for(std::ssize(scales.rows), [&](Offset i) {
    scales.rows[i] += changes.rows[i];
    scales.columns[i] += changes.columns[i];
  });
}

GlobalIndex count_constraints(const Magnitudes& A) {
  return std::llround(statistics_of(A, [&](LocalIndex i) { return A.has_diagonal(i) ? 0.0 : 1.0; }).sum);
}

/// Repeats `sweep`, which returns its largest change on any rank, until that is small.
template <class Sweep>
void until_settled(const Sweep& sweep) {
  constexpr int most_sweeps = 40;
  constexpr double settled = 0.25;
  for (int count = 0; count < most_sweeps && sweep() > settled;) ++count;
}

/// A diagonal similarity that evens out each row's largest coupling with its column's (Osborne 1960).
/// Couplings far below the diagonal are left alone, or one that goes only one way would shrink without end.
void balance_similarity(const Magnitudes& A, Exponents& scales) {
  constexpr double negligible = -4, damping = 2.0 / 3;
  until_settled([&] {
    const Exponents largest = A.largest_couplings(scales);
    const Statistics changes = statistics_of(A, [&](LocalIndex i) {
      const double change =
          (std::max(largest.rows[i], negligible) - std::max(largest.columns[i], negligible)) / 2;
      scales.rows[i] -= damping * change;
      scales.columns[i] += damping * change;
      return std::abs(change);
    });
    // The last few rows settle slowly, and a factor of a few in them does no harm.
    constexpr double slack = 8;
    return std::max(changes.largest / slack, std::sqrt(changes.squares / changes.count));
  });
}

/// Brings the geometric mean of each row and column near one (Curtis and Reid 1972), which needs no diagonal.
void centre_means(const Magnitudes& A, Exponents& scales) {
  until_settled([&] {
    const Exponents means = A.means(scales);
    const Statistics changes = statistics_of(A, [&](LocalIndex i) {
      scales.rows[i] -= means.rows[i] / 2;
      scales.columns[i] -= means.columns[i] / 2;
      return std::max(std::abs(means.rows[i]), std::abs(means.columns[i]));
    });
    return changes.largest;
  });
}

/// Brings the largest entry of each row and column near one (Ruiz 2001).
void bound_entries(const Magnitudes& A, bool symmetric, Exponents& scales) {
  constexpr double near = 1;
  until_settled([&] {
    const Exponents largest = A.largest_couplings(scales);
    const Statistics changes = statistics_of(A, [&](LocalIndex i) {
      const auto change = [&, diagonal = scaled_diagonal(A, scales, i)](double coupling) {
        const double entry = std::max(coupling, diagonal);
        return std::isfinite(entry) && std::abs(entry) > near ? -entry / 2 : 0;
      };
      const double of_row = change(largest.rows[i]),
                   of_column = symmetric ? of_row : change(largest.columns[i]);
      scales.rows[i] += of_row;
      scales.columns[i] += of_column;
      return std::max(std::abs(of_row), std::abs(of_column));
    });
    return changes.largest;
  });
}

}  // namespace

Imbalance imbalance_of(const Magnitudes& A, const Exponents& scales) {
  Exponents counted{HostVector<double>(A.rows()), HostVector<double>(A.rows())};
  parallel_for(A.rows(), [&](LocalIndex i) {
    const bool counts = A.has_diagonal(i) && A.couples(i);
    counted.rows[i] = counts ? scales.rows[i] : -infinity;
    counted.columns[i] = counts ? scales.columns[i] : -infinity;
  });
  const Exponents largest = A.largest_couplings(counted);
  const Statistics excess = statistics_of(A, [&](LocalIndex i) {
    if (!std::isfinite(counted.rows[i])) return std::nan("");
    return std::max(std::max(largest.rows[i], largest.columns[i]) - scaled_diagonal(A, scales, i), 0.0);
  });
  return {excess.sum / std::max(excess.count, 1.0), excess.largest};
}

double range_of(const Communicator& comm, std::span<const double> values) {
  std::array<double, 2> extremes{-infinity, -infinity};
  for (const double value : values) {
    if (std::isfinite(value)) extremes = {std::max(extremes[0], value), std::max(extremes[1], -value)};
  }
  comm.all_reduce<double>(extremes, Combine::max);
  return std::max(extremes[0] + extremes[1], 0.0);
}

void equilibrate_by_parts(const Magnitudes& A, Exponents& scales) {
  const ConnectedParts parts = A.parts();
  HostVector<double> changes(A.rows());
  parallel_for(A.rows(), [&](LocalIndex i) {
    changes[i] = A.has_diagonal(i) ? -scaled_diagonal(A, scales, i) / 2 : 0;
  });
  round_by_groups(A.comm(), parts.part, parts.count, changes);
  parallel_for(A.rows(), [&](LocalIndex i) { shift(scales, i, changes[i]); });
  if (count_constraints(A) == 0) return;

  Exponents more = constraint_changes(A, scales);
  HostVector<LocalIndex> group(A.rows());
  for (LocalIndex i = 0; i < A.rows(); ++i) group[i] = A.has_diagonal(i) ? -1 : 0;
  for (HostVector<double>* side : {&more.rows, &more.columns}) {
    // Constraints that differ by more than a material's contrast can explain have units of their own.
    constexpr double widest = 16;
    HostVector<double> of_constraints = *side;
    for (LocalIndex i = 0; i < A.rows(); ++i) {
      if (A.has_diagonal(i)) of_constraints[i] = infinity;
    }
    if (range_of(A.comm(), of_constraints) <= widest) round_by_groups(A.comm(), group, 1, *side);
  }
  add(more, scales);
}

bool equilibrate_by_rows(const Magnitudes& A, bool symmetric, Exponents& scales) {
  const Communicator& comm = A.comm();
  Exponents start = scales;
  const GlobalIndex constraints = count_constraints(A);
  if (2 * constraints > comm.sum<GlobalIndex>(A.rows())) {
    centre_means(A, scales);
  } else {
    parallel_for(A.rows(), [&](LocalIndex i) {
      if (A.has_diagonal(i)) shift(scales, i, -scaled_diagonal(A, scales, i) / 2);
    });
    if (constraints > 0) add(constraint_changes(A, scales), scales);
    if (!symmetric) balance_similarity(A, scales);
  }
  bound_entries(A, symmetric, scales);

  Exponents changes = std::move(scales);
  parallel_for(A.rows(), [&](LocalIndex i) {
    changes.rows[i] -= start.rows[i];
    changes.columns[i] -= start.columns[i];
  });
  Exponents rounded = changes;
  const bool clustered = round_by_clusters(comm, rounded.rows) && round_by_clusters(comm, rounded.columns);
  if (clustered) changes = std::move(rounded);
  if (symmetric) changes.columns = changes.rows;
  scales = std::move(start);
  add(changes, scales);
  return clustered;
}

}  // namespace linden
