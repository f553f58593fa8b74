#include "comm/where.hpp"
#include "solve/config/registry.hpp"
#include "solve/relax/diagonal.hpp"
#include "solve/relax/sweeps.hpp"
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
  explicit GaussSeidel(const GaussSeidelOptions& options) : options_(options) {}

  Traits traits() const override { return built_in_traits(options_.symmetric); }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    options_.symmetric ? sweeps_->symmetric(r, z) : sweeps_->forward(r, z);
  }

 private:
  void build(const LinearSystem<T>& system, Reuse reuse) override {
    require_diagonal(system.matrix(), "gauss_seidel");
    const Csr<T>& block = data_of(system.matrix()).owned;
    if (reuse == Reuse::pattern) return sweeps_->update(block);
    sweeps_.emplace(executor_of(system.layout()), block, options_.sweep);
  }

  GaussSeidelOptions options_;
  std::optional<Sweeps<T>> sweeps_;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind gauss_seidel = PreconditionerKind::of<GaussSeidel, GaussSeidelOptions>(
    "gauss_seidel", "A forward and a backward Gauss-Seidel sweep");
}

}  // namespace linden
