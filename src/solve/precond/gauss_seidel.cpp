#include "comm/where.hpp"
#include "solve/precond/diagonal.hpp"
#include "solve/precond/sweeps.hpp"
#include "solve/registry.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

struct GaussSeidelOptions {
  SweepOptions sweep;
  bool symmetric = true;
  void describe(OptionReader& v) {
    sweep.describe(v);
    v("symmetric", symmetric, "Sweep backward too, as cg and minres need");
  }
};

/// Gauss-Seidel, SOR or SSOR, on each rank's own block.
template <class T>
class GaussSeidel final : public Preconditioner<T> {
 public:
  GaussSeidel(const System<T>& system, const GaussSeidelOptions& options)
      : sweeps_(executor_of(system.layout()), checked_block(system), options.sweep),
        symmetric_(options.symmetric) {}

  bool update(const System<T>& system) override {
    sweeps_.update(checked_block(system));
    return true;
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    symmetric_ ? sweeps_.symmetric(r, z) : sweeps_.forward(r, z);
  }

 private:
  static const Csr<T>& checked_block(const System<T>& system) {
    require_diagonal(system.matrix(), "gauss_seidel");
    return data_of(system.matrix()).owned;
  }

  Sweeps<T> sweeps_;
  bool symmetric_;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind gauss_seidel = PreconditionerKind::of<GaussSeidel, GaussSeidelOptions>(
    "gauss_seidel", "A forward and a backward Gauss-Seidel sweep");
}

}  // namespace linden
