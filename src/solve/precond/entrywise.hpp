#pragma once

#include "core/parallel.hpp"
#include "sparse/csr.hpp"

namespace linden {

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
