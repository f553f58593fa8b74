#include "solve/matrix_free.hpp"

#include <numeric>

#include "core/parallel.hpp"

namespace linden {

template <class T>
Profile MatrixFree<T>::amend(Profile profile, const Layout& layout) const {
  const Vector<T> u = noise_vector<T>(layout, 1), v = noise_vector<T>(layout, 2);
  Vector<T> Au(layout), Av(layout);
  apply(u, Au);
  apply(v, Av);
  const double gap = std::abs(dot(u, Av) - dot(Au, v)), size = norm(Au);
  if (!(gap <= 1e3 * epsilon<T> * size)) profile.asymmetry = 1;
  profile.balanced_rows = 0;
  return profile;
}

template <class T>
Matrix<T> identity_matrix(const Layout& layout) {
  const LocalIndex rows = layout.owned();
  Pattern pattern{rows, HostVector<Offset>(rows + 1), HostVector<LocalIndex>(rows)};
  std::iota(pattern.offsets.begin(), pattern.offsets.end(), 0);
  std::iota(pattern.indices.begin(), pattern.indices.end(), 0);
  return make_matrix(layout, Csr<T>(std::move(pattern), filled(rows, T(1))), empty_block<T>(rows),
                     make_halo(layout, {}));
}

#define INSTANTIATE(T)          \
  template class MatrixFree<T>; \
  template Matrix<T> identity_matrix<T>(const Layout&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
