#include "sparse/device/csr.hpp"

#include "sparse/device/spgemm_kernels.hpp"

namespace linden::device {

template <class T>
Csr<T> transpose(const Csr<T>& A) {
  const Groups by_column = group_by_key(A.executor, A.indices, A.columns);
  const Array<LocalIndex> indices(A.executor, A.nonzeros());
  const Array<T> values(A.executor, A.nonzeros());
  A.executor.map(static_cast<LocalIndex>(A.nonzeros()),
                 kernels::GatherTransposed<T>{A.view(), A.rows(), by_column.members.data(), indices.data(),
                                              values.data()});
  return {A.executor, {by_column.offsets, indices, values}, A.rows()};
}

// A transposition sorts the rows, which renumbering the columns in place would not.
template <class T>
Csr<T> permute(const Csr<T>& A, const Array<const LocalIndex>& perm) {
  const Csr<T> halfway = transpose(select_rows(A, perm));
  return transpose(select_rows(halfway, perm));
}

template <class T>
Csr<T> permute(const Csr<T>& A, const Array<const LocalIndex>& perm, const CsrArrays<T>& earlier) {
  const Array<T> values(A.executor, A.nonzeros());
  A.executor.map(
      A.rows(),
      kernels::PermuteValues<T>{
          A.view(), {earlier.offsets.data(), earlier.indices.data(), nullptr}, perm.data(), values.data()});
  return {A.executor, {earlier.offsets, earlier.indices, values}, A.columns};
}

template <class T>
Csr<T> select_rows(const Csr<T>& A, const Array<const LocalIndex>& rows) {
  return build_rows<T>(A.executor, static_cast<LocalIndex>(rows.size()), A.columns,
                       kernels::SelectRows<T>{A.view(), rows.data()});
}

template <class T>
FilledRows<T> filled_rows(const Csr<T>& A) {
  if (A.nonzeros() == 0) return {};
  const Array<Offset> places(A.executor, A.offsets.size());
  A.executor.map(A.rows(), kernels::FlagFilledRows{A.offsets.data(), places.data()});
  const Array<LocalIndex> rows(A.executor, accumulate_offsets(A.executor, places));
  const Array<Offset> offsets(A.executor, rows.size() + 1);
  A.executor.map(A.rows() + 1, kernels::ListFilledRows{A.offsets.data(), places.data(), A.rows(), rows.data(),
                                                       offsets.data()});
  return {rows, {offsets, A.indices, A.values}};
}

template <class T>
CsrArrays<T> expand(const Executor& executor, const FilledRows<T>& A, LocalIndex rows) {
  if (A.count() == 0) return {};
  const Array<Offset> offsets(executor, rows + std::size_t{1});
  executor.map(rows + 1,
               kernels::ExpandOffsets{A.rows.data(), A.count(), A.entries.offsets.data(), offsets.data()});
  return {offsets, A.entries.indices, A.entries.values};
}

template <class T>
linden::Csr<T> to_host(const Csr<T>& A) {
  const auto whole = [&](const auto& array) { return download(A.executor, array.data(), array.size()); };
  return {Pattern{A.columns, whole(A.offsets), whole(A.indices)}, whole(A.values)};
}

template <class T>
Csr<T> spgemm(const Csr<T>& A, const Csr<T>& B) {
  const Executor& executor = A.executor;
  // A is the product of `sums` and the pieces of its rows, which are short enough to merge.
  if (constexpr Offset length = kernels::most_merged_rows; longest_row(A) > length) {
    Csr<T> sums = build_rows<T>(executor, A.rows(), 0, kernels::PieceSums<T>{A.offsets.data(), length});
    sums.columns = static_cast<LocalIndex>(sums.nonzeros());
    const Array<Offset> starts(executor, sums.columns + std::size_t{1});
    executor.map(A.rows() + 1,
                 kernels::CutRows{A.offsets.data(), sums.offsets.data(), length, A.rows(), starts.data()});
    return spgemm(sums, spgemm(Csr<T>(executor, {starts, A.indices, A.values}, A.columns), B));
  }
  const int shift = kernels::shift_for_mean_row(A.rows(), A.nonzeros(), kernels::cursors_for_a_lane);
  return build_rows<T>(executor, A.rows(), B.columns, kernels::MergeRows<T>{{shift}, A.view(), B.view()});
}

#define INSTANTIATE(T)                                                                         \
  template Csr<T> transpose(const Csr<T>&);                                                    \
  template Csr<T> permute(const Csr<T>&, const Array<const LocalIndex>&);                      \
  template Csr<T> permute(const Csr<T>&, const Array<const LocalIndex>&, const CsrArrays<T>&); \
  template Csr<T> select_rows(const Csr<T>&, const Array<const LocalIndex>&);                  \
  template FilledRows<T> filled_rows(const Csr<T>&);                                           \
  template CsrArrays<T> expand(const Executor&, const FilledRows<T>&, LocalIndex);             \
  template linden::Csr<T> to_host(const Csr<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

template Csr<double> spgemm(const Csr<double>&, const Csr<double>&);
template Csr<float> spgemm(const Csr<float>&, const Csr<float>&);

}  // namespace linden::device
