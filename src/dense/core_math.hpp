#pragma once

#include <string>

#include "dense/options.hpp"
#include "dense/product.hpp"
#include "exec/executor.hpp"

namespace linden::dense {

class Blas;

/// Dense arithmetic on the calling thread. Any number of threads may use it at once.
class CoreMath {
 public:
  /// `cpu` is of the kind `cpu`, and gives the SIMD level.
  CoreMath(Executor cpu, Options::Gemm gemm);

  /// Whose product it is.
  std::string name() const;

  void subtract(const Product& product) const;

  /// B = L⁻¹ B, where L is the unit lower triangle of `l`.
  template <class T>
  void solve_unit_lower(const Block<T>& l, const Block<T>& b) const;

  /// y = A x.
  template <class T>
  void multiply(const Block<T>& a, const T* x, T* y) const {
    cpu_.map(1, kernels::MultiplyRows<T>{a.rows, a.columns, a.data, a.stride, x, y});
  }

  template <class T>
  void eliminate(const kernels::EliminateColumn<T>& step) const {
    cpu_.map(1, step);
  }

  /// Flop/s of multiply-adds on registers, measured in a few milliseconds.
  double peak(Scalar scalar) const;

 private:
  Executor cpu_;
  const Blas* blas_ = nullptr;
};

}  // namespace linden::dense
