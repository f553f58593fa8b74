#pragma once

// The storage formats of the CPU. Each `make_` returns null if the matrix does not suit its format.

#include <algorithm>

#include "core/parallel.hpp"
#include "sparse/spmv/cpu/kernels.hpp"
#include "sparse/spmv/format.hpp"
#include "sparse/structure.hpp"

namespace linden::cpu {

/// A format whose SpMV is one launch of a hand-tuned kernel.
template <class T>
class CpuFormat : public SpmvFormat<T> {
 public:
  void apply(const kernels::Operands<T>& v) const final { launch(v, nullptr); }

  bool apply_dot(const kernels::Operands<T>& v, void* result, void* /*mirror*/) const final {
    // The kernels add up x'y in the scalar's own precision, which is too little in float.
    if constexpr (!std::is_same_v<T, float>) launch(v, result);
    return !std::is_same_v<T, float>;
  }

 private:
  virtual void launch(const kernels::Operands<T>& v, void* result) const = 0;
};

/// Threads worth using on an SpMV. They are those of the vectors, so that a row stays on its core,
/// unless the rows are so long that moving the vectors costs little beside them.
template <class T>
int spmv_parts(const Csr<T>& A) {
  constexpr Offset long_row = 12;
  if (A.nonzeros() < long_row * A.rows()) return row_parts(A.rows());
  return std::max(row_parts(A.rows()), parts_for((A.nonzeros() + A.rows()) / 4));
}

template <class To, class From>
HostVector<To> converted(const HostVector<From>& values) {
  return HostVector<To>(values.begin(), values.end());
}

template <class T>
FormatPointer<T> make_csr(const Executor& executor, const Csr<T>& A);

template <class T>
FormatPointer<T> make_coo(const Executor& executor, const Csr<T>& A);

// The rest are for real scalars.

/// Null if padding would add more than `most_padding` times the entries.
template <class T>
FormatPointer<T> make_sell(const Executor& executor, const Csr<T>& A, bool compress, double most_padding);

enum class SymmetricStorage { never, if_symmetric, required };

template <class T>
FormatPointer<T> make_dia(const Executor& executor, const Csr<T>& A, SymmetricStorage storage);

/// `shape` is one of kernels::block_shapes and divides the matrix.
template <class T>
FormatPointer<T> make_bsr(const Executor& executor, const Csr<T>& A, BlockShape shape, bool symmetric);

/// Picks one of the above.
template <class T>
FormatPointer<T> choose_format(const Executor& executor, const Csr<T>& A, const StorageOptions& options);

}  // namespace linden::cpu
