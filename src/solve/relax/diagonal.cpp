#include "solve/relax/diagonal.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

template <class T>
Real<T> largest_in(const Csr<T>& block, LocalIndex row) {
  Real<T> largest = 0;
  for (Offset k = block.begin(row); k < block.end(row); ++k)
    largest = std::max(largest, std::abs(block.value(k)));
  return largest;
}

}  // namespace

template <class T>
HostVector<T> inverse_diagonal(const Matrix<T>& A, bool absolute) {
  const Csr<T>&owned = data_of(A).owned, &ghost = data_of(A).ghost;
  HostVector<T> inverse = diagonal(owned);
  parallel_for(owned.rows(), [&](LocalIndex row) {
    T divisor = absolute ? std::abs(inverse[row]) : inverse[row];
    if (!is_finite(T(1) / divisor)) divisor = std::max(largest_in(owned, row), largest_in(ghost, row));
    inverse[row] = is_finite(T(1) / divisor) ? T(1) / divisor : T(1);
  });
  return inverse;
}

template <class T>
void require_diagonal(const Matrix<T>& A, std::string_view user) {
  const Csr<T>& owned = data_of(A).owned;
  comm_of(A.layout()).together([&] {
    for_each_row(owned.offsets(), [&](LocalIndex row) {
      if (is_finite(T(1) / owned.at(row, row))) return;
      fail<Breakdown>("row {} has a zero on the diagonal, which {} cannot divide by; try ilut or lu",
                      A.layout().first() + row + 1, user);
    });
  });
}

template <class T>
int require_definite_diagonal(const Matrix<T>& A, std::string_view user) {
  const Layout& layout = A.layout();
  const Csr<T>& owned = data_of(A).owned;
  const int sign = comm_of(layout).any(layout.owns(0) && std::real(owned.at(0, 0)) < 0) ? -1 : 1;
  comm_of(layout).together([&] {
    for_each_row(owned.offsets(), [&](LocalIndex row) {
      const Real<T> entry = sign * std::real(owned.at(row, row));
      if (entry > 0 && std::isfinite(1 / entry)) return;
      fail<Breakdown>("the diagonal in row {} shows that the matrix is not definite, as {} needs",
                      layout.first() + row + 1, user);
    });
  });
  return sign;
}

#define INSTANTIATE(T)                                                        \
  template HostVector<T> inverse_diagonal(const Matrix<T>&, bool);            \
  template int require_definite_diagonal(const Matrix<T>&, std::string_view); \
  template void require_diagonal(const Matrix<T>&, std::string_view);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
