#include "sparse/spmv/format.hpp"

#include "sparse/spmv/cpu/formats.hpp"
#include "sparse/spmv/csr_arrays.hpp"
#include "sparse/spmv/gpu/formats.hpp"

namespace linden {
namespace {

template <class T>
class ReferenceCsr final : public SpmvFormat<T> {
 public:
  ReferenceCsr(const Executor& executor, const Csr<T>& A) : executor_(executor), A_(executor, A) {}

  void apply(const kernels::Operands<T>& v) const override {
    executor_.map(A_.rows(), kernels::CsrScalarSpmv<T>{.A = A_.view(), .v = v});
  }
  std::string name() const override { return "csr"; }
  std::size_t bytes() const override { return A_.bytes(); }

 private:
  Executor executor_;
  CsrArrays<T> A_;
};

}  // namespace

template <class T>
FormatPointer<T> make_spmv_format(const Executor& executor, const Csr<T>& A, const StorageOptions& options) {
  if (executor.info().kind == BackendInfo::Kind::cpu) return cpu::choose_format(executor, A, options);
  if (executor.info().kind == BackendInfo::Kind::gpu) return gpu::choose_format(executor, A, options);
  return std::make_unique<ReferenceCsr<T>>(executor, A);
}

#define INSTANTIATE(T) \
  template FormatPointer<T> make_spmv_format(const Executor&, const Csr<T>&, const StorageOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
