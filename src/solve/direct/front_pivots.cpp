// Reads the pivots from factored fronts.

#include <algorithm>
#include <cmath>

#include "solve/direct/multifrontal.hpp"
#include "solve/direct/pivots.hpp"

namespace linden::direct {

template <class T>
PivotCounts FrontalFactors<T>::counts() const {
  PivotCounts found{.relaxed = relaxed_pivots};
  for (const kernels::Front<T>& front : fronts) {
    const Offset side = kernels::trapezoid_size(front.order, front.eliminated);
    found.entries += sides() == 1 ? side : 2 * side - front.eliminated;
    found.delays += front.summed - front.eliminated;
    for (Offset k = 0; k < front.eliminated && sides() == 2; ++k)
      found.off_diagonal += front.labels[0][k] != front.labels[1][k] ? 1 : 0;
  }
  found.pairs = static_cast<LocalIndex>(std::ranges::count_if(subdiagonal, [](T b) { return b != T(0); }));
  return found;
}

template <class T>
HostVector<T> FrontalFactors<T>::pivots() const {
  const bool hermitian = symmetry == Symmetry::hermitian;
  HostVector<T> found;
  found.reserve(tree->rows());
  for (const kernels::Front<T>& front : fronts) {
    const kernels::Trapezoid<T> d{front.panel[0], front.order};
    for (Offset k = 0; k < front.eliminated; ++k) {
      const T a = d.column(k)[k], b = subdiagonal[front.labels[0][k]];
      if (b == T(0)) {
        found.push_back(a);
        continue;
      }
      ++k;
      const T c = d.column(k)[k];
      const Real<T> mean = std::real(a + c) / 2;
      const Real<T> larger = hermitian
                                 ? mean + std::copysign(std::hypot(std::real(a - c) / 2, std::abs(b)), mean)
                                 : std::max({std::abs(a), std::abs(b), std::abs(c)});
      found.push_back(larger);
      found.push_back(a / larger * c - b / larger * (hermitian ? conjugate(b) : b));
    }
  }
  return found;
}

template <class T>
int FrontalFactors<T>::sign_of_interchanges() const {
  if (sides() == 1) return 1;
  HostVector<LocalIndex> column_of(tree->rows());
  for (const kernels::Front<T>& front : fronts) {
    for (Offset k = 0; k < front.eliminated; ++k) column_of[front.labels[0][k]] = front.labels[1][k];
  }
  return permutation_sign(std::move(column_of));
}

#define INSTANTIATE(T)                                      \
  template PivotCounts FrontalFactors<T>::counts() const;   \
  template HostVector<T> FrontalFactors<T>::pivots() const; \
  template int FrontalFactors<T>::sign_of_interchanges() const;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE(std::complex<float>)

}  // namespace linden::direct
