#include "solve/amg/smoothers/richardson.hpp"

#include <algorithm>
#include <cmath>

#include "sparse/vector_math.hpp"

namespace linden {
namespace {

/// The spectral radius of M A, roughly, by the power method.
template <class T>
double spectral_radius(const Layout& layout, const Operator<T>& A, const Operator<T>& M) {
  constexpr int steps = 10;
  Vector<T> v = noise_vector<T>(layout), Av(layout);
  double growth = norm(v);
  for (int k = 0; k < steps && std::isnormal(growth); ++k) {
    scale(1 / growth, v, v);
    A.apply(v, Av);
    M.apply(Av, v);
    growth = norm(v);
  }
  return growth;
}

/// Brings the spectral radius of the damped M A to between 1 and 4/3. Above that, as with plain Jacobi, a
/// step leaves the roughest error as it is or diverges, which makes the cycle indefinite.
template <class T>
double choose_damping(const Layout& layout, const Operator<T>& A, const Operator<T>& M) {
  const double radius = spectral_radius(layout, A, M);
  return std::isnormal(radius) ? std::clamp(radius, 1.0, 4.0 / 3) / radius : 1;
}

template <class T>
class RichardsonSmoother final : public Smoother<T> {
 public:
  RichardsonSmoother(std::shared_ptr<const Operator<T>> M, double damping, int sweeps)
      : M_(std::move(M)), damping_(static_cast<Real<T>>(damping)), sweeps_(sweeps) {}

  void pre_smooth(const MatrixOperator<T>& A, const Vector<T>& b, Vector<T>& x, Vector<T>& r) const override {
    M_->apply(b, x);
    if (damping_ != 1) scale(damping_, x, x);
    for (int k = 1; k < sweeps_; ++k) step(A, b, x, r);
  }

  void post_smooth(const MatrixOperator<T>& A, const Vector<T>& b, Vector<T>& x,
                   Vector<T>& r) const override {
    for (int k = 0; k < sweeps_; ++k) step(A, b, x, r);
  }

  /// Without M's own, which are not known.
  int products() const override { return 2 * sweeps_ - 1; }

 private:
  void step(const MatrixOperator<T>& A, const Vector<T>& b, Vector<T>& x, Vector<T>& r) const {
    A.residual(b, x, r);
    Vector<T>& z = z_.like(r);
    M_->apply(r, z);
    axpy(T(damping_), z, x);
  }

  std::shared_ptr<const Operator<T>> M_;
  Real<T> damping_;
  int sweeps_;
  Workspace<T> z_;
};

}  // namespace

template <class T>
std::unique_ptr<Smoother<T>> make_richardson_smoother(const Layout& layout, const Operator<T>& A,
                                                      std::shared_ptr<const Operator<T>> M,
                                                      const MultigridOptions& options) {
  const double damping = options.damping > 0 ? options.damping : choose_damping(layout, A, *M);
  return std::make_unique<RichardsonSmoother<T>>(std::move(M), damping, std::max(options.sweeps, 1));
}

#define INSTANTIATE(T)                                            \
  template std::unique_ptr<Smoother<T>> make_richardson_smoother( \
      const Layout&, const Operator<T>&, std::shared_ptr<const Operator<T>>, const MultigridOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
