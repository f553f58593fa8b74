#pragma once

// Norms and residuals of whole columns in host memory. Their bits do not depend on the number of threads.

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/parallel.hpp"
#include "sparse/csr.hpp"

namespace linden::direct {

/// Column j of columns that are stored one after another.
template <class Numbers>
auto column_of(Numbers& numbers, Offset rows, Offset j) {
  return std::span(numbers).subspan(j * rows, rows);
}

/// The sum of `term(i)` for i in [0, count), in an order that does not depend on the number of threads.
template <class Sum, class Term>
Sum ordered_sum(Offset count, const Term& term) {
  constexpr Offset chunk = 2048;
  const auto sum_of_chunk = [&](Offset c) {
    Sum even{}, odd{};
    const Offset end = std::min(count, (c + 1) * chunk);
    Offset i = c * chunk;
    for (; i + 1 < end; i += 2) {
      even += term(i);
      odd += term(i + 1);
    }
    if (i < end) even += term(i);
    return even += odd;
  };
  if (count <= chunk) return sum_of_chunk(0);
  std::vector<Sum> sums((count + chunk - 1) / chunk);
  const int parts = parts_for(count / 4);
  for_each_part(parts, [&](int part) {
    const Offset chunks = std::ssize(sums);
    for (Offset c = chunks * part / parts; c < chunks * (part + 1) / parts; ++c) sums[c] = sum_of_chunk(c);
  });
  Sum total{};
  for (const Sum& sum : sums) total += sum;
  return total;
}

/// It does not overflow where the squares would. Infinite if an entry is not finite.
template <class Numbers>
double two_norm(const Numbers& x) {
  const auto squares_over = [&](auto divided) {
    return ordered_sum<double>(std::ssize(x), [&](Offset i) { return std::norm(divided(x[i])); });
  };
  const double plain = squares_over(std::identity());
  if (plain > 1e-280 && std::isfinite(plain)) return std::sqrt(plain);
  double largest = 0;
  for (const auto value : x) {
    if (!is_finite(value)) return std::numeric_limits<double>::infinity();
    largest = std::max({largest, std::abs(std::real(value)), std::abs(std::imag(value))});
  }
  return largest == 0 ? 0 : largest * std::sqrt(squares_over([&](auto value) { return value / largest; }));
}

/// part / whole, where nothing of nothing is zero, and what overflowed is infinite.
inline double share(double part, double whole) {
  if (!std::isfinite(part) || !std::isfinite(whole)) return std::numeric_limits<double>::infinity();
  return part == 0 ? 0 : part / whole;
}

/// Rounds to the caller's precision, so that a verdict is on the x that they get.
template <class W>
W rounded(W value, bool to_single) {
  if constexpr (!is_complex<W>) {
    if (to_single) return static_cast<float>(value);
  }
  return value;
}

/// std::abs, which for complex numbers is slow, only where the square would be out of range.
template <class W>
double modulus(W value) {
  if constexpr (is_complex<W>) {
    const double square = value.real() * value.real() + value.imag() * value.imag();
    if (std::isnormal(square)) return std::sqrt(square);
  }
  return std::abs(value);
}

struct ResidualNorms {
  double norm;           ///< ‖r‖
  double size;           ///< ‖|A| |x| + |b|‖
  double componentwise;  ///< The largest ratio of their entries (Oettli and Prager 1964).
};

/// r = b - A x, with its rows scaled if there are scales. An empty b is zero.
template <class W>
ResidualNorms residual(const Csr<W>& A, std::span<const W> b, std::span<const W> x, std::span<W> r,
                       std::span<const double> row_scale = {}) {
  HostVector<double> sizes(A.rows());
  const std::vector<LocalIndex> cuts = split_rows(A.offsets());
  std::vector<double> largest_ratios(cuts.size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    double largest_ratio = 0;
    for (LocalIndex i = begin; i < end; ++i) {
      W sum = b.empty() ? W(0) : b[i];
      double size = modulus(sum);
      for (Offset k = A.begin(i); k < A.end(i); ++k) {
        const W term = A.value(k) * x[A.index(k)];
        sum -= term;
        size += modulus(term);
      }
      const double scale = row_scale.empty() ? 1 : row_scale[i];
      r[i] = scale * sum;
      sizes[i] = scale * size;
      largest_ratio = std::max(largest_ratio, share(modulus(sum), size));
    }
    largest_ratios[part] = largest_ratio;
  });
  return {two_norm(r), two_norm(sizes), std::ranges::max(largest_ratios)};
}

}  // namespace linden::direct
