#include "solve/direct/pivots.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace linden::direct {

template <class S>
PivotStatistics pivot_statistics(const Factors<S>& factors) {
  PivotStatistics found{factors.counts(), std::numeric_limits<double>::infinity()};
  const HostVector<S> pivots = factors.pivots();
  // The matrix is scaled to entries of about one, and errors grow with the number of updates.
  const double rounding = 100 * std::sqrt(pivots.size()) * epsilon<S>;
  bool finite = true;
  for (const S pivot : pivots) {
    const double size = std::abs(pivot);
    finite = finite && std::isfinite(size);
    found.smallest = std::min(found.smallest, size);
    Inertia& inertia = found.inertia;
    ++(!(size > rounding) ? inertia.zero : std::real(pivot) > 0 ? inertia.positive : inertia.negative);
  }
  if (!finite) found.smallest = std::numeric_limits<double>::quiet_NaN();
  return found;
}

template <class S>
LogDeterminant log_determinant(const Factors<S>& factors) {
  LogDeterminant result{.phase = static_cast<double>(factors.sign_of_interchanges())};
  for (const std::complex<double> pivot : factors.pivots()) {
    const double size = std::abs(pivot);
    result.log_modulus += std::log(size);
    result.phase *= size == 0 ? 0 : pivot / size;
  }
  return result;
}

int permutation_sign(HostVector<LocalIndex> perm) {
  int sign = 1;
  for (LocalIndex i = 0; i < std::ssize(perm); ++i) {
    for (; perm[i] != i; sign = -sign) std::swap(perm[i], perm[perm[i]]);
  }
  return sign;
}

#define INSTANTIATE(S)                                          \
  template PivotStatistics pivot_statistics(const Factors<S>&); \
  template LogDeterminant log_determinant(const Factors<S>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE(std::complex<float>)

}  // namespace linden::direct
