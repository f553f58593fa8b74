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
  WeightedJacobi(Array<const T> d, const std::vector<double>& weights)
      : d_(std::move(d)), weights_(weights.begin(), weights.end()) {}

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

int or_default(int sweeps) { return sweeps > 0 ? sweeps : default_jacobi_sweeps; }

template <class T>
struct ChebyshevSmoother final : WeightedJacobi<T> {
  ChebyshevSmoother(Array<const T> d, int sweeps, double bound)
      : WeightedJacobi<T>(std::move(d), chebyshev_weights(or_default(sweeps), bound)) {}
  explicit ChebyshevSmoother(const SmootherInput<T>& level)
      : ChebyshevSmoother(upload(executor_of(level.layout), level.inverse_diagonal()), level.sweeps,
                          level.spectral_bound) {}
};

template <class T>
struct L1JacobiSmoother final : WeightedJacobi<T> {
  L1JacobiSmoother(Array<const T> d, int sweeps)
      : WeightedJacobi<T>(std::move(d), std::vector<double>(or_default(sweeps), l1_jacobi_weight)) {}
  explicit L1JacobiSmoother(const SmootherInput<T>& level)
      : L1JacobiSmoother(upload(executor_of(level.layout), level.inverse_l1_norms()), level.sweeps) {}
};

}  // namespace

int sweeps_on_level(const MultigridOptions& options, Offset nonzeros, Offset finest_nonzeros) {
  constexpr Offset small_share = 12;
  const bool polynomial = options.smoother.text() != "gauss_seidel";
  const bool is_small = small_share * nonzeros < finest_nonzeros;
  return options.sweeps == 0 && polynomial && is_small ? 2 * default_jacobi_sweeps : options.sweeps;
}

template <class T>
std::unique_ptr<Smoother<T>> make_chebyshev_smoother(Array<const T> inverse_diagonal, int sweeps,
                                                     double bound) {
  return std::make_unique<ChebyshevSmoother<T>>(std::move(inverse_diagonal), sweeps, bound);
}

template <class T>
std::unique_ptr<Smoother<T>> make_l1_jacobi_smoother(Array<const T> inverse_l1_norms, int sweeps) {
  return std::make_unique<L1JacobiSmoother<T>>(std::move(inverse_l1_norms), sweeps);
}

#define INSTANTIATE(T)                                                                        \
  template std::unique_ptr<Smoother<T>> make_chebyshev_smoother(Array<const T>, int, double); \
  template std::unique_ptr<Smoother<T>> make_l1_jacobi_smoother(Array<const T>, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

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
