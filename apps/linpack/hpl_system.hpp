#pragma once

// HPL's system and its test. The system depends on the order alone.

#include <limits>
#include <span>
#include <vector>

#include "dense/matrix.hpp"

namespace linden::dense {

void fill_with_hpl_matrix(DenseMatrix<double>& A);
std::vector<double> hpl_right_hand_side(GlobalIndex order);

/// What HPL credits a solve with, whatever was done.
double hpl_flops(GlobalIndex order);

/// NaN if any entry is.
double infinity_norm(std::span<const double> x);
/// With `most_rows`, a lower bound from that many rows of each rank. Collective.
double infinity_norm(const DenseMatrix<double>& A, Offset most_rows = std::numeric_limits<Offset>::max());

/// The infinity norms of HPL's test.
struct ResidualTest {
  static constexpr double eps = 0x1p-53, usual_threshold = 16;
  GlobalIndex order = 0;
  double r = 0, a = 0, x = 0, b = 0;

  /// The norm of r that makes `scaled` one.
  double unit() const { return eps * (a * x + b) * static_cast<double>(order); }
  double scaled() const { return r == 0 ? 0 : r / unit(); }
};

/// b - A x. Collective.
std::vector<double> residual_of(const DenseMatrix<double>& A, std::span<const double> x,
                                std::span<const double> b);

}  // namespace linden::dense
