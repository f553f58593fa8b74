#include "comm/where.hpp"
#include "solve/precond/diagonal.hpp"
#include "solve/registry.hpp"

namespace linden {
namespace {

template <class T>
class Identity final : public Preconditioner<T> {
 public:
  Identity(const System<T>& /*system*/, const NoOptions& /*options*/) {}
  void apply(const Vector<T>& r, Vector<T>& z) const override { copy(r, z); }
};

struct JacobiOptions {
  bool absolute = false;
  void describe(OptionReader& v) {
    v("absolute", absolute,
      "Divide by the diagonal's absolute value, as MINRES needs for an indefinite matrix");
  }
};

/// Divides by the diagonal. A row that has none is divided by its largest entry, or left alone.
template <class T>
class Jacobi final : public Preconditioner<T> {
 public:
  Jacobi(const System<T>& system, const JacobiOptions& options)
      : inverse_(upload(executor_of(system.layout()), inverse_diagonal(system.matrix(), options.absolute))) {}

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    map(z.layout(), kernels::Multiply<T>{.a = 1, .d = inverse_.data(), .x = r.data(), .y = z.data()});
  }

  void apply_dot(const Vector<T>& r, Vector<T>& z, Totals<T>& rz) const override {
    rz.compute(kernels::MultiplyDot<T>{.d = inverse_.data(), .x = r.data(), .y = z.data()});
  }

 private:
  Array<const T> inverse_;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind none =
    PreconditionerKind::of<Identity, NoOptions>("none", "No preconditioning");
extern const PreconditionerKind jacobi =
    PreconditionerKind::of<Jacobi, JacobiOptions>("jacobi", "The inverse diagonal");
}  // namespace kinds

}  // namespace linden
