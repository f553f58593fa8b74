#pragma once

#include <string>

#include "dense/gemm_args.hpp"
#include "dense/options.hpp"
#include "exec/executor.hpp"

namespace linden::dense {

class Blas;

/// GEMM, TRSM and GEMV on the calling thread. Any number of threads may use it at once.
class BlasKernels {
 public:
  /// `cpu` is of the kind `cpu`, and gives the SIMD level.
  BlasKernels(Executor cpu, Options::Gemm gemm);

  /// Names the GEMM in use: Linden's or a BLAS library's.
  std::string name() const;

  /// C -= A B.
  void gemm(const AnyGemmArgs& args) const;

  /// B = L⁻¹ B, where L is the unit lower triangle of `l`.
  template <class T>
  void trsm(const MatrixView<T>& l, const MatrixView<T>& b) const;

  /// y = A x.
  template <class T>
  void gemv(const MatrixView<T>& a, const T* x, T* y) const {
    cpu_.map(1, kernels::Gemv<T>{a.rows, a.columns, a.data, a.stride, x, y});
  }

  template <class T>
  void eliminate(const kernels::EliminateColumn<T>& step) const {
    cpu_.map(1, step);
  }

  /// Flop/s of multiply-adds on registers, measured in a few milliseconds.
  double peak(Scalar scalar) const;

 private:
  Executor cpu_;
  const Blas* library_ = nullptr;
};

}  // namespace linden::dense
