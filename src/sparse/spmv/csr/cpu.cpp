#include "sparse/spmv/cpu/formats.hpp"
#include "sparse/spmv/csr/cpu_kernel.hpp"
#include "sparse/spmv/csr_arrays.hpp"

namespace linden::cpu {
namespace {

/// CSR, used in place. Threads share the entries equally, even those of one long row.
template <class T>
class CsrFormat final : public CpuFormat<T> {
 public:
  CsrFormat(const Executor& executor, const Csr<T>& A) : executor_(executor), A_(executor, A) {
    constexpr Offset long_row = 4096;
    const int parts = spmv_parts(A);
    const std::vector<LocalIndex> rows = split_rows(A.offsets(), parts);
    for (int part = 0; part <= parts; ++part) {
      const LocalIndex row = rows[part];
      // The row before the cut may overshoot this part's share by any amount.
      const Offset excess = A.begin(row) + row - (A.nonzeros() + A.rows()) * part / parts;
      const bool splits_row = excess > long_row && excess <= A.length(row - 1);
      cuts_.push_back(splits_row ? kernels::CsrCut{row - 1, A.begin(row) - excess}
                                 : kernels::CsrCut{row, A.begin(row)});
    }
  }

  bool refresh(const Csr<T>& A) override {
    A_ = CsrArrays<T>(executor_, A);
    return true;
  }

  std::string name() const override { return "csr"; }
  std::size_t bytes() const override { return A_.bytes(); }

 private:
  void launch(const kernels::Operands<T>& v, void* result) const override {
    executor_.reduce(std::ssize(cuts_) - 1, kernels::CsrSpmv<T>{A_.view(), cuts_.data(), v}, result, nullptr);
  }

  Executor executor_;
  CsrArrays<T> A_;
  std::vector<kernels::CsrCut> cuts_;
};

}  // namespace

template <class T>
FormatPointer<T> make_csr(const Executor& executor, const Csr<T>& A) {
  return std::make_unique<CsrFormat<T>>(executor, A);
}

#define INSTANTIATE(T) template FormatPointer<T> make_csr(const Executor&, const Csr<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::cpu
