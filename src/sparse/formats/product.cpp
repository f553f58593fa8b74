#include "sparse/formats/product.hpp"

#include "sparse/formats/cpu/formats.hpp"
#include "sparse/formats/csr_arrays.hpp"
#include "sparse/formats/gpu/product.hpp"

namespace linden {
namespace {

template <class T>
class PlainProduct final : public Product<T> {
 public:
  PlainProduct(const Executor& executor, const Csr<T>& A) : executor_(executor), A_(executor, A) {}

  void apply(const kernels::Operands<T>& v) const override {
    executor_.map(A_.rows(), kernels::RowProduct<T>{.A = A_.view(), .v = v});
  }
  std::string name() const override { return "csr"; }
  std::size_t bytes() const override { return A_.bytes(); }

 private:
  Executor executor_;
  CsrArrays<T> A_;
};

}  // namespace

template <class T>
std::unique_ptr<Product<T>> make_product(const Executor& executor, const Csr<T>& A,
                                         const StorageOptions& options) {
  if (executor.info().kind == BackendInfo::Kind::cpu) return cpu::choose_product(executor, A, options);
  if (executor.info().kind == BackendInfo::Kind::gpu) return make_gpu_product(executor, A, options);
  return std::make_unique<PlainProduct<T>>(executor, A);
}

#define INSTANTIATE(T) \
  template std::unique_ptr<Product<T>> make_product(const Executor&, const Csr<T>&, const StorageOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
