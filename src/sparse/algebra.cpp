#include "sparse/algebra.hpp"

#include "core/parallel.hpp"
#include "sparse/local_product.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

template <class T>
Csr<T> conjugated(const Csr<T>& A) {
  if constexpr (is_complex<T>) {
    HostVector<T> values(A.nonzeros());
    parallel_for(A.nonzeros(), [&](Offset k) { values[k] = std::conj(A.value(k)); });
    return {A.pattern(), std::move(values)};
  }
  return A;
}

}  // namespace

template <class T>
Joined<T> multiply(const Joined<T>& A, const Joined<T>& B) {
  const Joined<T> rows = with_ghost_rows(B, *A.halo);
  return {A.layout, multiply(A.block, rows.block), rows.halo};
}

template <class T>
Matrix<T> transpose(const Matrix<T>& A) {
  const Joined<T> joined = join(A);
  return split<T>(sum_to_owners(transpose(joined.block), *joined.halo, make_halo(A.layout(), {})));
}

// Each rank sums over its own fine rows, and sends what belongs to other ranks' coarse rows.
template <class T>
Projection<T> project(const Joined<T>& A, const Joined<T>& P, int fine, int coarse) {
  const Csr<T> R = conjugated(transpose(P.block));
  Joined<T> rows = with_ghost_rows(P, *A.halo);
  Csr<T> sums = triple_product(R, A.block, rows.block, fine, coarse);
  rows.block = {};  // Each copy is freed before the next is made.
  Joined<T> product = sum_to_owners(std::exchange(sums, {}), *P.halo, rows.halo);
  return {sum_to_owners(R, *P.halo, make_halo(P.layout, {})), std::move(product)};
}

template <class T>
Projection<T> project(const Matrix<T>& A, const Joined<T>& P, int coarse) {
  const Csr<T> R = conjugated(transpose(P.block));
  const Joined<T> beyond = ghost_rows(P, *data_of(A).halo);
  Joined<T> product =
      sum_to_owners(triple_product(R, data_of(A).owned, P.block, 1, coarse), *P.halo, *P.halo,
                    triple_product(R, data_of(A).ghost, beyond.block, 1, coarse), *beyond.halo);
  return {sum_to_owners(R, *P.halo, make_halo(P.layout, {})), std::move(product)};
}

#define INSTANTIATE(T)                                                     \
  template Projection<T> project(const Matrix<T>&, const Joined<T>&, int); \
  template Joined<T> multiply(const Joined<T>&, const Joined<T>&);         \
  template Matrix<T> transpose(const Matrix<T>&);                          \
  template Projection<T> project(const Joined<T>&, const Joined<T>&, int, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
