#include "linpack/hpl_system.hpp"

#include <cmath>
#include <cstdint>

namespace linden::dense {
namespace {

/// Some steps of HPL's generator, s → a s + 1 modulo 2⁶⁴, as one such map.
struct Jump {
  static constexpr std::uint64_t seed = 100;
  std::uint64_t factor = 1, term = 0;

  static Jump by(std::uint64_t steps) {
    Jump total;
    for (Jump power{6364136223846793005U, 1}; steps > 0; steps /= 2, power = power.then(power)) {
      if (steps % 2 == 1) total = total.then(power);
    }
    return total;
  }
  Jump then(const Jump& next) const { return {next.factor * factor, next(term)}; }
  std::uint64_t operator()(std::uint64_t state) const { return factor * state + term; }
};

/// In halves, because converting an unsigned word takes a branch that cannot be predicted.
double value_of(std::uint64_t state) {
  return 0.5 -
         (static_cast<std::uint32_t>(state >> 32) * 0x1p-32 + static_cast<std::uint32_t>(state) * 0x1p-64);
}

}  // namespace

// [A | b] is filled column by column, so entry (i, j) is value number 1 + i + j N.
void fill_with_hpl_matrix(DenseMatrix<double>& A) {
  const Jump next_row = Jump::by(1), next_column = Jump::by(A.order());
  A.for_each_piece([&](Offset k, Offset first, Offset count) {
    const MatrixView<double> column = A.column(k);
    std::vector<std::uint64_t> states{Jump::by(A.columns().start(k) * A.order())(Jump::seed)};
    while (std::ssize(states) < column.columns) states.push_back(next_column(states.back()));
    GlobalIndex reached = -1;
    for (Offset i = first; i < first + count; ++i) {
      const GlobalIndex row = A.rows().global(i);
      const Jump jump = row == reached + 1 ? next_row : Jump::by(row - reached);
      reached = row;
      double* entries = column.row(i);
      for (Offset j = 0; j < column.columns; ++j) entries[j] = value_of(states[j] = jump(states[j]));
    }
  });
}

std::vector<double> hpl_right_hand_side(GlobalIndex order) {
  const Jump next = Jump::by(1);
  std::uint64_t state = Jump::by(order * order)(Jump::seed);
  std::vector<double> b(order);
  for (double& entry : b) entry = value_of(state = next(state));
  return b;
}

double hpl_flops(GlobalIndex order) {
  const auto n = static_cast<double>(order);
  return (2 * n / 3 + 1.5) * n * n;
}

double infinity_norm(std::span<const double> x) {
  double norm = 0;
  for (const double entry : x) {
    if (std::isnan(entry)) return entry;
    norm = std::max(norm, std::abs(entry));
  }
  return norm;
}

double infinity_norm(const DenseMatrix<double>& A, Offset most_rows) {
  std::vector<double> sums(std::min(most_rows, A.rows().local_size()), 0);
  A.for_each_piece([&](Offset k, Offset first, Offset count) {
    const MatrixView<double> column = A.column(k);
    for (Offset i = first; i < std::min(first + count, std::ssize(sums)); ++i) {
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (Offset j = 0; j < column.columns; ++j) sum += std::abs(column.row(i)[j]);
      sums[i] += sum;
    }
  });
  sum_over<double>(A.grid().along_row, sums);
  return A.grid().all.max(infinity_norm(sums));
}

std::vector<double> residual_of(const DenseMatrix<double>& A, std::span<const double> x,
                                std::span<const double> b) {
  std::vector<double> r(b.size());
  A.multiply(x, r);
  for (std::size_t i = 0; i < r.size(); ++i) r[i] = b[i] - r[i];
  return r;
}

}  // namespace linden::dense
