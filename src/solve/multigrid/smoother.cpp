#include "solve/multigrid/smoother.hpp"

#include <numbers>

#include "comm/where.hpp"
#include "solve/precond/sweeps.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

template <class T>
class JacobiSteps final : public Smoother<T> {
 public:
  JacobiSteps(Array<const T> d, std::vector<double> weights)
      : d_(std::move(d)), weights_(weights.begin(), weights.end()) {}

  void before(const FastMatrix<T>& A, const Vector<T>& b, Vector<T>& x, Vector<T>& spare) const override {
    map(x.layout(), kernels::Multiply<T>{.a = weights_[0], .d = d_.data(), .x = b.data(), .y = x.data()});
    for (std::size_t k = 1; k < weights_.size(); ++k) step(weights_[k], A, b, x, spare);
  }

  void after(const FastMatrix<T>& A, const Vector<T>& b, Vector<T>& x, Vector<T>& spare) const override {
    for (const Real<T> weight : weights_) step(weight, A, b, x, spare);
  }

  int products() const override { return 2 * static_cast<int>(weights_.size()) - 1; }

 private:
  void step(Real<T> weight, const FastMatrix<T>& A, const Vector<T>& b, Vector<T>& x,
            Vector<T>& spare) const {
    A.apply({.x = x.data(),
             .y = spare.data(),
             .update = kernels::Update::relax,
             .b = b.data(),
             .d = d_.data(),
             .omega = weight});
    std::swap(x, spare);
  }

  Array<const T> d_;
  std::vector<Real<T>> weights_;
};

template <class T>
class GaussSeidelSteps final : public Smoother<T> {
 public:
  GaussSeidelSteps(const Matrix<T>& A, int count)
      : sweeps_(executor_of(A.layout()), data_of(A).owned, {}, &data_of(A).ghost), count_(count) {}

  void before(const FastMatrix<T>& A, const Vector<T>& b, Vector<T>& x, Vector<T>& r) const override {
    sweeps_.forward(b, x);
    for (int k = 1; k < count_; ++k) {
      A.residual(b, x, r);
      sweeps_.forward(r, r);
      axpy(T(1), r, x);
    }
  }

  void after(const FastMatrix<T>& A, const Vector<T>& b, Vector<T>& x, Vector<T>& r) const override {
    for (int k = 0; k < count_; ++k) {
      A.residual(b, x, r);
      sweeps_.backward(r, r);
      axpy(T(1), r, x);
    }
  }

  int products() const override { return 3 * count_ - 1; }

 private:
  Sweeps<T> sweeps_;
  int count_;
};

}  // namespace

std::vector<double> chebyshev_weights(int degree, double bound) {
  // The coarse grid sees to the low end. A higher degree can afford to reach further down.
  const double low = bound / (degree == 1 ? 4 : degree == 2 ? 8 : 1.5 * degree * degree);
  std::vector<double> weights(degree);
  for (int k = 0; k < degree; ++k) {
    weights[k] = 2 / (bound + low + (bound - low) * std::cos(std::numbers::pi * (k + 0.5) / degree));
  }
  return weights;
}

template <class T>
std::unique_ptr<Smoother<T>> make_jacobi_smoother(Array<const T> d, std::vector<double> weights) {
  return std::make_unique<JacobiSteps<T>>(std::move(d), std::move(weights));
}

template <class T>
std::unique_ptr<Smoother<T>> make_gauss_seidel_smoother(const Matrix<T>& A, int sweeps) {
  return std::make_unique<GaussSeidelSteps<T>>(A, sweeps);
}

#define INSTANTIATE(T)                                                                             \
  template std::unique_ptr<Smoother<T>> make_jacobi_smoother(Array<const T>, std::vector<double>); \
  template std::unique_ptr<Smoother<T>> make_gauss_seidel_smoother(const Matrix<T>&, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
