#include "solve/registry.hpp"

namespace linden {
namespace {

struct InnerOptions {
  Json method = "gmres";
  Json preconditioner = "jacobi";
  int max_iterations = 5;
  double tolerance = 0;
  void describe(OptionReader& v) {
    v("method", method, resolve_method, "The inner method");
    v("preconditioner", preconditioner, resolve_preconditioner, "The inner method's own preconditioner");
    v("max_iterations", max_iterations, {1}, "The most iterations in one application");
    v("tolerance", tolerance, {0, 0.999}, "Stop when the residual has fallen to this share");
  }
};

/// Some iterations of another method, from a zero guess. However they end, the outer method gets
/// what they reached.
template <class T>
class Inner final : public Preconditioner<T> {
 public:
  Inner(const System<T>& system, const InnerOptions& options)
      : options_(options),
        A_(system.fast()),
        M_(make_preconditioner(system, options.preconditioner)),
        method_(make_method<T>(system.layout(), options.method)),
        r_(system.layout()),
        e_(system.layout()),
        rr_(system.layout()) {}

  bool update(const System<T>& system) override {
    A_ = system.fast();
    return M_->update(system);
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    dot(r, r, rr_);
    const double size = std::sqrt(rr_.real());
    if (!std::isnormal(size)) return copy(r, z);
    scale(1 / size, r, r_);
    fill(T(0), e_);
    Monitor monitor({.iterations = options_.max_iterations});
    monitor.begin(1, std::max(options_.tolerance, epsilon<T>), 1);
    method_->iterate(*A_, *M_, r_, e_, monitor);
    scale(size, e_, z);
  }

  bool varies() const override {
    return type_of(options_.method) != "refinement" || options_.tolerance > 0 || M_->varies();
  }
  std::string summary() const override { return M_->summary(); }

 private:
  InnerOptions options_;
  std::shared_ptr<const FastMatrix<T>> A_;
  std::unique_ptr<Preconditioner<T>> M_;
  std::unique_ptr<Method<T>> method_;
  mutable Vector<T> r_, e_;
  mutable Totals<T> rr_;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind inner = PreconditionerKind::of<Inner, InnerOptions>(
    "inner", "Some iterations of another method; the outer one should be flexible");
}

}  // namespace linden
