#include "sparse/device/csr.hpp"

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
  const auto select_rows = [&](const Csr<T>& M) {
    return build_rows<T>(M.executor, M.rows(), M.columns, kernels::SelectRows<T>{M.view(), perm.data()});
  };
  const Csr<T> halfway = transpose(select_rows(A));
  return transpose(select_rows(halfway));
}

template <class T>
linden::Csr<T> to_host(const Csr<T>& A) {
  const auto whole = [&](const auto& array) { return download(A.executor, array.data(), array.size()); };
  return {Pattern{A.columns, whole(A.offsets), whole(A.indices)}, whole(A.values)};
}

template <class T>
Csr<T> spgemm(const Csr<T>& A, const Csr<T>& B) {
  const Array<LocalIndex> cursors(A.executor, A.nonzeros());
  return build_rows<T>(A.executor, A.rows(), B.columns,
                       kernels::MergeRows<T>{A.view(), B.view(), cursors.data()});
}

#define INSTANTIATE(T)                                                    \
  template Csr<T> transpose(const Csr<T>&);                               \
  template Csr<T> permute(const Csr<T>&, const Array<const LocalIndex>&); \
  template linden::Csr<T> to_host(const Csr<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

template Csr<double> spgemm(const Csr<double>&, const Csr<double>&);
template Csr<float> spgemm(const Csr<float>&, const Csr<float>&);

}  // namespace linden::device
