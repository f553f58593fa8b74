#include "solve/interface/matrix_free.hpp"

#include "core/parallel.hpp"
#include "linden/error.hpp"
#include "sparse/entrywise.hpp"

namespace linden {

template <class T>
bool seems_hermitian(const Operator<T>& A) {
  const Vector<T> u = noise_vector<T>(A.domain(), 1), v = noise_vector<T>(A.domain(), 2);
  Vector<T> Au(A.range()), Av(A.range());
  try {
    A.apply(u, Au);
    A.apply(v, Av);
  } catch (const Breakdown&) {  // The solve meets it again, and reports it as its status.
    return false;
  }
  return std::abs(dot(u, Av) - dot(Au, v)) <= 1e3 * epsilon<T> * norm(Au);
}

template <class T>
Matrix<T> identity_matrix(const Layout& layout) {
  return make_matrix(layout, diagonal_csr(filled(layout.owned(), T(1))), empty_block<T>(layout.owned()),
                     empty_halo(layout));
}

#define INSTANTIATE(T)                               \
  template bool seems_hermitian(const Operator<T>&); \
  template Matrix<T> identity_matrix<T>(const Layout&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
