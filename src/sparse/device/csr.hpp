#pragma once

// Sparse algebra on a device, for one rank's block. Rows stay sorted, and the same input gives the same bits.

#include "sparse/device/csr_kernels.hpp"
#include "sparse/device/primitives.hpp"
#include "sparse/spmv/csr_arrays.hpp"

namespace linden::device {

template <class T>
struct Csr : CsrArrays<T> {
  Csr(Executor on, CsrArrays<T> arrays, LocalIndex column_count)
      : CsrArrays<T>(std::move(arrays)), executor(std::move(on)), columns(column_count) {}

  Offset nonzeros() const { return static_cast<Offset>(this->indices.size()); }
  /// The same pattern with other values.
  Csr with(Array<const T> other) const {
    return {executor, {this->offsets, this->indices, std::move(other)}, columns};
  }

  Executor executor;
  LocalIndex columns;
};

/// Runs `kernel`, whose member `sink` is a `kernels::CsrSink`, on each row: once to count and once to write.
template <class T, class Kernel>
Csr<T> build_rows(const Executor& executor, LocalIndex rows, LocalIndex columns, Kernel kernel) {
  const Array<Offset> offsets(executor, rows + std::size_t{1});
  kernel.sink = {.offsets = offsets.data()};
  executor.map(rows, kernel);
  const Offset entries = accumulate_offsets(executor, offsets);
  const Array<LocalIndex> indices(executor, entries);
  const Array<T> values(executor, entries);
  kernel.sink = {offsets.data(), indices.data(), values.data()};
  if (entries > 0) executor.map(rows, kernel);
  return {executor, {offsets, indices, values}, columns};
}

template <class T>
Offset longest_row(const Csr<T>& A) {
  return static_cast<Offset>(reduce(A.executor, A.rows(), kernels::LongestRow{A.offsets.data()}).values[0]);
}

/// Not conjugated.
template <class T>
Csr<T> transpose(const Csr<T>& A);

/// Row and column i of the result are row and column `perm[i]` of a square A.
template <class T>
Csr<T> permute(const Csr<T>& A, const Array<const LocalIndex>& perm);

/// The same, given the result for an earlier A with the same pattern. It needs no sort.
template <class T>
Csr<T> permute(const Csr<T>& A, const Array<const LocalIndex>& perm, const CsrArrays<T>& earlier);

/// Row i of the result is row `rows[i]` of A.
template <class T>
Csr<T> select_rows(const Csr<T>& A, const Array<const LocalIndex>& rows);

/// On the device, without an offset for each empty row.
template <class T>
FilledRows<T> filled_rows(const Csr<T>& A);

/// With all `rows` rows again; empty arrays if there are no entries.
template <class T>
CsrArrays<T> expand(const Executor& executor, const FilledRows<T>& A, LocalIndex rows);

template <class T>
linden::Csr<T> to_host(const Csr<T>& A);

/// For real scalars. A row of B may have a column several times.
template <class T>
Csr<T> spgemm(const Csr<T>& A, const Csr<T>& B);

}  // namespace linden::device
