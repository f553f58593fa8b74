#include "solve/amg/smoothers/jacobi.hpp"

#include <cmath>
#include <numbers>

#include "comm/where.hpp"
#include "solve/amg/registry.hpp"

namespace linden {
namespace {

/// Steps x += weight d (b - A x), each fused into one SpMV.
template <class T>
class WeightedJacobi : public Smoother<T> {
 public:
  WeightedJacobi(const Layout& layout, HostVector<T> d, const std::vector<double>& weights)
      : d_(upload(executor_of(layout), std::move(d))), weights_(weights.begin(), weights.end()) {}

  void pre_smooth(const MatrixOperator<T>& A, const Vector<T>& b, Vector<T>& x, Vector<T>& work) const final {
    for (int j = 0; j < x.columns(); ++j)
      map(x.layout(), kernels::Multiply<T>{
                          .a = weights_[0], .d = d_.data(), .x = column_data(b, j), .y = column_data(x, j)});
    for (std::size_t k = 1; k < weights_.size(); ++k) step(weights_[k], A, b, x, work);
  }

  void post_smooth(const MatrixOperator<T>& A, const Vector<T>& b, Vector<T>& x,
                   Vector<T>& work) const final {
    for (const Real<T> weight : weights_) step(weight, A, b, x, work);
  }

  int products() const final { return 2 * static_cast<int>(weights_.size()) - 1; }

 protected:
  static int sweeps(const SmootherInput<T>& level) {
    return level.sweeps > 0 ? level.sweeps : default_jacobi_sweeps;
  }

 private:
  void step(Real<T> weight, const MatrixOperator<T>& A, const Vector<T>& b, Vector<T>& x,
            Vector<T>& work) const {
    A.apply({.x = x.data(),
             .y = work.data(),
             .update = kernels::Update::relax,
             .b = b.data(),
             .d = d_.data(),
             .omega = weight,
             .columns = x.columns(),
             .x_stride = x.stride(),
             .y_stride = work.stride(),
             .b_stride = b.stride()});
    std::swap(x, work);
  }

  Array<const T> d_;
  std::vector<Real<T>> weights_;
};

template <class T>
struct ChebyshevSmoother final : WeightedJacobi<T> {
  explicit ChebyshevSmoother(const SmootherInput<T>& level)
      : WeightedJacobi<T>(level.layout, level.inverse_diagonal(),
                          chebyshev_weights(WeightedJacobi<T>::sweeps(level), level.spectral_bound)) {}
};

template <class T>
struct L1JacobiSmoother final : WeightedJacobi<T> {
  explicit L1JacobiSmoother(const SmootherInput<T>& level)
      : WeightedJacobi<T>(level.layout, level.inverse_l1_norms(),
                          std::vector<double>(WeightedJacobi<T>::sweeps(level), l1_jacobi_weight)) {}
};

}  // namespace

std::vector<double> chebyshev_weights(int degree, double bound) {
  // The coarse correction removes the low end of the spectrum. A higher degree can reach further down.
  const double low = bound / (degree == 1 ? 4 : degree == 2 ? 8 : 1.5 * degree * degree);
  std::vector<double> weights(degree);
  for (int k = 0; k < degree; ++k) {
    weights[k] = 2 / (bound + low + (bound - low) * std::cos(std::numbers::pi * (k + 0.5) / degree));
  }
  return weights;
}

namespace smoothers {
extern const SmootherKind chebyshev = SmootherKind::of<ChebyshevSmoother>("chebyshev");
extern const SmootherKind l1_jacobi = SmootherKind::of<L1JacobiSmoother>("l1_jacobi");
}  // namespace smoothers

}  // namespace linden
