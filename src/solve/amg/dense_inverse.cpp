#include "solve/amg/dense_inverse.hpp"

#include "dense/small.hpp"

namespace linden {

template <class T>
Csr<T> dense_inverse(const Csr<T>& A) {
  const LocalIndex n = A.rows();
  std::vector<Accumulator<T>> full(Offset{n} * n);
  Pattern pattern{.columns = n};
  for (LocalIndex i = 0; i < n; ++i) {
    for (Offset k = A.begin(i); k < A.end(i); ++k) full[Offset{i} * n + A.index(k)] = A.value(k);
    for (LocalIndex j = 0; j < n; ++j) pattern.indices.push_back(j);
    pattern.offsets.push_back(std::ssize(pattern.indices));
  }
  // Far above epsilon, since the entries hold the rounding errors of all the finer levels.
  const double tolerance = std::pow(epsilon<T>, 0.66);
  const std::vector<Accumulator<T>> inverse = generalized_inverse(n, std::move(full), tolerance);
  return {std::move(pattern), HostVector<T>(inverse.begin(), inverse.end())};
}

#define INSTANTIATE(T) template Csr<T> dense_inverse(const Csr<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
