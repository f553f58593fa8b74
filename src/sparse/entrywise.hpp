#pragma once

#include <numeric>

#include "core/parallel.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {

/// Calls `visit(global column, value)` for each entry of a row. `first_column` is the first owned one.
template <class T, class Visit>
void visit_row(const MatrixData<T>& A, GlobalIndex first_column, LocalIndex row, const Visit& visit) {
  for (Offset k = A.owned.begin(row); k < A.owned.end(row); ++k)
    visit(first_column + A.owned.index(k), A.owned.value(k));
  if (A.ghost.nonzeros() == 0) return;
  for (Offset k = A.ghost.begin(row); k < A.ghost.end(row); ++k)
    visit(A.halo->ghosts()[A.ghost.index(k)], A.ghost.value(k));
}

template <class T>
Csr<T> diagonal_csr(HostVector<T> values) {
  const auto rows = static_cast<LocalIndex>(values.size());
  Pattern pattern{rows, HostVector<Offset>(rows + 1), identity_permutation(rows)};
  std::iota(pattern.offsets.begin(), pattern.offsets.end(), 0);
  return {std::move(pattern), std::move(values)};
}

/// Collective.
template <class T>
Matrix<T> diagonal_matrix(const Layout& layout, HostVector<T> values) {
  return make_matrix(layout, diagonal_csr(std::move(values)), empty_block<T>(layout.owned()),
                     empty_halo(layout));
}

/// The same pattern, with each value replaced by `change(row, column, value)`.
template <class T, class Change>
Csr<T> map_entries(const Csr<T>& A, const Change& change) {
  HostVector<T> values(A.nonzeros());
  for_each_row(A.offsets(), [&](LocalIndex row) {
    for (Offset k = A.begin(row); k < A.end(row); ++k) values[k] = T(change(row, A.index(k), A.value(k)));
  });
  return {A.pattern(), std::move(values)};
}

template <class T>
Csr<T> conjugate_transpose(const Csr<T>& A) {
  if constexpr (is_complex<T>) {
    return map_entries(transpose(A), [](LocalIndex, LocalIndex, T value) { return conjugate(value); });
  } else {
    return transpose(A);
  }
}

}  // namespace linden
