#include "comm/where.hpp"
#include "solve/precond/diagonal.hpp"
#include "solve/precond/spectrum.hpp"
#include "solve/registry.hpp"

namespace linden {
namespace {

struct ChebyshevOptions {
  int degree = 3;
  double ratio = 30;
  void describe(OptionReader& v) {
    v("degree", degree, {0, 1000}, "Products with the matrix in one application");
    v("ratio", ratio, {1.01}, "The largest eigenvalue of D⁻¹A over the least that is to be damped");
  }
};

/// Chebyshev's acceleration of Jacobi's iteration, from a zero guess. Each step is one fused
/// product, and there is no reduction.
template <class T>
class Chebyshev final : public Preconditioner<T> {
 public:
  Chebyshev(const System<T>& system, const ChebyshevOptions& options)
      : A_(system.fast()), degree_(options.degree), other_(system.layout()) {
    HostVector<T> inverse = inverse_diagonal(system.matrix());
    const double upper = spectral_bound<T>(system, inverse), lower = upper / options.ratio;
    centre_ = (upper + lower) / 2;
    radius_ = (upper - lower) / 2;
    inverse_ = upload(executor_of(system.layout()), std::move(inverse));
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    // Each iterate overwrites the one before the last, and the final one must land in z.
    T *x = z.data(), *next = other_.data();
    if (degree_ % 2 == 1) std::swap(x, next);
    map(z.layout(), kernels::Multiply<T>{.a = R(1 / centre_), .d = inverse_.data(), .x = r.data(), .y = x});
    double rho = radius_ / centre_;
    for (int k = 0; k < degree_; ++k) {
      const double rho_next = 1 / (2 * centre_ / radius_ - rho), momentum = rho * rho_next;
      A_->apply({.x = x,
                 .y = next,
                 .update = kernels::Update::relax,
                 .b = r.data(),
                 .d = inverse_.data(),
                 .keep = R(1 + momentum),
                 .omega = R(2 * rho_next / radius_),
                 .previous = R(k == 0 ? 0 : -momentum)});
      std::swap(x, next);
      rho = rho_next;
    }
  }

 private:
  using R = Real<T>;

  std::shared_ptr<const FastMatrix<T>> A_;
  int degree_;
  double centre_, radius_;
  Array<const T> inverse_;
  mutable Vector<T> other_;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind chebyshev = PreconditionerKind::of<Chebyshev, ChebyshevOptions>(
    "chebyshev", "A Chebyshev polynomial of the Jacobi-preconditioned matrix");
}

}  // namespace linden
