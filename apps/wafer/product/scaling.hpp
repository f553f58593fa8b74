#pragma once

// Brings values into single precision's range by powers of two, which round nothing.

#include "sparse/csr.hpp"

namespace linden::wafer {

/// Whether each value is zero, or close enough to 1 that products and sums fit single precision.
bool in_range(std::span<const double> values);

/// R A C, where R and C are diagonal. They are given by exponents, and empty ones stand for zeros.
struct Scaled {
  Csr<double> matrix;
  std::vector<int> rows, columns;

  bool changed() const { return !rows.empty(); }
};

/// For one product: C has the size of x, and each row's largest term is near one. So y is accurate
/// relative to |A| |x|, whatever the values.
Scaled scale_for_product(const Csr<double>& A, std::span<const double> x);

/// For a solve: the diagonal is brought near one, from both sides or, failing that and unless
/// `keep_symmetry`, by rows. Throws InputError if an entry is then still too large.
Scaled scale_for_solve(const Csr<double>& A, bool keep_symmetry);

/// Each element times two to the power of `sign` times its exponent.
std::vector<double> scale(std::span<const double> x, std::span<const int> exponents, int sign = 1);

}  // namespace linden::wafer
