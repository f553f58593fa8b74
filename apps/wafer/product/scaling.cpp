#include "wafer/product/scaling.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace linden::wafer {
namespace {

constexpr double least = 0x1p-40, most = 0x1p40;

/// The exponent given to a zero: scaling any double by it gives zero.
constexpr int no_exponent = -1 << 16;

int exponent(double value) { return value == 0 ? no_exponent : std::ilogb(value); }

Scaled apply(const Csr<double>& A, std::vector<int> rows, std::vector<int> columns) {
  HostVector<double> values(A.nonzeros());
  for_each_row(A.offsets(), [&](LocalIndex row) {
    for (Offset k = A.begin(row); k < A.end(row); ++k)
      values[k] = std::ldexp(A.value(k), rows[row] + columns[A.index(k)]);
  });
  return {{A.pattern(), std::move(values)}, std::move(rows), std::move(columns)};
}

/// The exponent of the row's largest entry once the columns are scaled; 0 if all are zero.
int row_exponent(const Csr<double>& A, LocalIndex row, std::span<const int> columns) {
  int largest = no_exponent;
  for (Offset k = A.begin(row); k < A.end(row); ++k)
    largest = std::max(largest, exponent(A.value(k)) + columns[A.index(k)]);
  return largest < no_exponent / 2 ? 0 : largest;
}

Offset first_too_large(const Csr<double>& A) {
  const std::span<const double> values = A.values();
  return std::ranges::find_if(values, [](double value) { return std::abs(value) > most; }) - values.begin();
}

}  // namespace

bool in_range(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) {
    return value == 0 || (std::abs(value) >= least && std::abs(value) <= most);
  });
}

Scaled scale_for_product(const Csr<double>& A, std::span<const double> x) {
  if (in_range(x) && in_range(A.values())) return {A};
  std::vector<int> rows(A.rows()), columns(A.columns());
  std::ranges::transform(x, columns.begin(), exponent);
  for_each_row(A.offsets(), [&](LocalIndex row) { rows[row] = -row_exponent(A, row, columns); });
  return apply(A, std::move(rows), std::move(columns));
}

Scaled scale_for_solve(const Csr<double>& A, bool keep_symmetry) {
  const HostVector<double> pivots = diagonal(A);
  // Entries far below their diagonal may round to zero: refinement makes up for them.
  if (in_range(pivots) && first_too_large(A) == A.nonzeros() && std::ranges::count(pivots, 0.0) == 0)
    return {A};
  if (in_range(A.values())) return {A};

  const std::vector<int> none(A.rows());
  std::vector<int> whole(A.rows()), half(A.rows());
  for_each_row(A.offsets(), [&](LocalIndex row) {
    whole[row] = -(pivots[row] != 0 ? exponent(pivots[row]) : row_exponent(A, row, none));
    half[row] = whole[row] / 2;
  });
  Scaled scaled = apply(A, half, half);
  if (!keep_symmetry && first_too_large(scaled.matrix) < A.nonzeros()) scaled = apply(A, whole, none);
  if (const Offset k = first_too_large(scaled.matrix); k < A.nonzeros()) {
    fail(
        "entry ({}, {}), {:g}, is too large beside the diagonal for the wafer's single precision, even after "
        "scaling",
        std::ranges::upper_bound(A.offsets(), k) - A.offsets().begin(), A.index(k) + 1, A.value(k));
  }
  return scaled;
}

std::vector<double> scale(std::span<const double> x, std::span<const int> exponents, int sign) {
  std::vector<double> result(x.begin(), x.end());
  for (std::size_t i = 0; i < exponents.size(); ++i) result[i] = std::ldexp(x[i], sign * exponents[i]);
  return result;
}

}  // namespace linden::wafer
