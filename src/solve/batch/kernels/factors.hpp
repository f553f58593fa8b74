#pragma once

// A = L D U without pivoting, so that all lanes take the same steps. A group is one item: the lanes are the
// only parallel work.

#include "solve/batch/kernels/lanes.hpp"

namespace linden::kernels {

/// The pattern of L by columns, which is that of U by rows. Step k eliminates the unknown `order[k]`.
struct FactorPattern {
  const LocalIndex* order;
  const Offset* offsets;
  const LocalIndex* unknowns;  ///< In the order in which they are eliminated.
  LocalIndex steps;
};

/// For a symmetric matrix, `upper` is `lower`.
struct FactorValues {
  BatchView lower, upper, pivots, inverse_pivots;
};

/// An entry of L in the row of one step.
struct EarlierStep {
  LocalIndex step, position;
  /// The entries from this one on whose columns share a pattern below it (a supernode); up to `longest_run`.
  int run = 1;
  static constexpr int longest_run = 4;
};

/// Left-looking elimination.
template <bool Shared>
struct BatchFactorize {
  LocalIndex items;  ///< One.
  FactorPattern pattern;
  const Offset* earlier_offsets;
  const EarlierStep* earlier;
  /// Where A has each entry of the factors; negative if nowhere.
  const LocalIndex *lower_sources, *upper_sources, *pivot_sources;
  BatchView matrix, work;
  FactorValues factors;

  LINDEN_HOST_DEVICE void operator()(LocalIndex index) const { run_one_lane(*this, index); }

  template <class L>
  LINDEN_HOST_DEVICE void run(const BatchPlace& place) const {
    using Real = typename L::Real;
    const auto lower = factors.lower.at<L, Shared>(place), upper = factors.upper.at<L, Shared>(place);
    const auto pivots = factors.pivots.at<L, Shared>(place);
    for (LocalIndex k = 0; k < pattern.steps; ++k) {
      Real pivot = pivot_sources[k] < 0 ? Real{} : matrix.at<L, Shared>(place)[pivot_sources[k]];
      for (Offset e = earlier_offsets[k]; e < earlier_offsets[k + 1]; ++e)
        pivot -= lower[earlier[e].position] * pivots[earlier[e].step] * upper[earlier[e].position];
      pivots[k] = pivot;
      factors.inverse_pivots.at<L, Shared>(place)[k] = 1.0 / pivot;
      eliminate<L>(place, k, lower_sources, lower, upper);
      if (factors.upper.data != factors.lower.data) eliminate<L>(place, k, upper_sources, upper, lower);
    }
  }

  /// Finds step k's part of one triangle.
  template <class L, class Rows>
  LINDEN_HOST_DEVICE void eliminate(const BatchPlace& place, LocalIndex k, const LocalIndex* sources,
                                    Rows triangle, Rows other) const {
    using Real = typename L::Real;
    const auto a = matrix.at<L, Shared>(place), sums = work.at<L, Shared>(place);
    const LocalIndex* unknowns = pattern.unknowns;
    const Offset begin = pattern.offsets[k], end = pattern.offsets[k + 1];
    for (Offset p = begin; p < end; ++p) sums[unknowns[p]] = sources[p] < 0 ? Real{} : a[sources[p]];
    for (Offset e = earlier_offsets[k]; e < earlier_offsets[k + 1]; e += earlier[e].run) {
      const int run = earlier[e].run;
      if (run == 4) subtract<4, L>(place, earlier + e, triangle, other);
      if (run == 3) subtract<3, L>(place, earlier + e, triangle, other);
      if (run == 2) subtract<2, L>(place, earlier + e, triangle, other);
      if (run == 1) subtract<1, L>(place, earlier + e, triangle, other);
    }
    const Real inverse = factors.inverse_pivots.at<L, Shared>(place)[k];
    for (Offset p = begin; p < end; ++p) triangle[p] = inverse * sums[unknowns[p]];
  }

  /// Takes a run of earlier steps off the sums, with one load and store for all of them.
  template <int Run, class L, class Rows>
  LINDEN_HOST_DEVICE void subtract(const BatchPlace& place, const EarlierStep* from, Rows triangle,
                                   Rows other) const {
    using Real = typename L::Real;
    const auto sums = work.at<L, Shared>(place);
    Real factor[Run];
    Rows below[Run];
    LINDEN_EACH(r, Run) {
      factor[r] = factors.pivots.at<L, Shared>(place)[from[r].step] * other[from[r].position];
      below[r] = triangle.from(from[r].position + 1);
    }
    const LocalIndex* unknowns = pattern.unknowns + from->position + 1;
    for (Offset p = 0, count = pattern.offsets[from->step + 1] - from->position - 1; p < count; ++p) {
      Real sum = sums[unknowns[p]];
      LINDEN_EACH(r, Run) sum -= factor[r] * below[r][p];
      sums[unknowns[p]] = sum;
    }
  }
};

/// x = (L D U)⁻¹ b
template <bool Shared>
struct BatchSubstitute {
  LocalIndex items;  ///< One.
  FactorPattern pattern;
  FactorValues factors;
  BatchView b, x;

  LINDEN_HOST_DEVICE void operator()(LocalIndex index) const { run_one_lane(*this, index); }

  template <class L>
  LINDEN_HOST_DEVICE void run(const BatchPlace& place) const {
    using Real = typename L::Real;
    const auto lower = factors.lower.at<L, Shared>(place), upper = factors.upper.at<L, Shared>(place);
    const auto inverse = factors.inverse_pivots.at<L, Shared>(place);
    const auto in = b.at<L>(place), out = x.at<L>(place);
    const LocalIndex* unknowns = pattern.unknowns;
    for (LocalIndex row = 0; row < pattern.steps; ++row) out[row] = in[row];
    for (LocalIndex k = 0; k < pattern.steps; ++k) {
      const Real known = out[pattern.order[k]];
      for (Offset p = pattern.offsets[k], end = pattern.offsets[k + 1]; p < end; ++p)
        out[unknowns[p]] -= lower[p] * known;
    }
    for (LocalIndex k = pattern.steps - 1; k >= 0; --k) {
      // From the far end, so that the unknown found last is needed last.
      Real sum = inverse[k] * out[pattern.order[k]], other{};
      const Offset begin = pattern.offsets[k];
      Offset p = pattern.offsets[k + 1] - 1;
      for (; p > begin; p -= 2) {
        sum -= upper[p] * out[unknowns[p]];
        other -= upper[p - 1] * out[unknowns[p - 1]];
      }
      if (p == begin) sum -= upper[p] * out[unknowns[p]];
      out[pattern.order[k]] = sum + other;
    }
  }
};

}  // namespace linden::kernels
