#include "core/fail.hpp"
#include "solve/config/registry.hpp"
#include "solve/direct/layout_lu.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

/// A direct solve on all ranks that treats every entry as nonzero, always in double precision.
template <class T>
class DenseFactors final : public Preconditioner<T> {
 public:
  explicit DenseFactors(const NoOptions& /*options*/) {}

  Traits traits() const override { return built_in_traits(/*symmetric=*/true, /*exact=*/true); }
  std::string summary() const override { return lu_ ? lu_->summary() : ""; }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    for_each_column(r, z, [&](const Vector<T>& r_j, Vector<T>& z_j) {
      std::vector<Accumulator<T>> whole = dense::gather_whole(r_j);
      lu_->solve(whole);
      dense::scatter_whole<T>(whole, z_j);
    });
  }

 private:
  void build(const LinearSystem<T>& system, Reuse reuse) override {
    if (reuse == Reuse::nothing) lu_.emplace(system.layout());
    const MatrixData<T>& A = data_of(system.matrix());
    lu_->factor([&](LocalIndex i, Accumulator<T>* row) {
      for (Offset at = A.owned.begin(i); at < A.owned.end(i); ++at)
        row[A.layout.first() + A.owned.index(at)] = A.owned.value(at);
      if (A.ghost.nonzeros() == 0) return;
      for (Offset at = A.ghost.begin(i); at < A.ghost.end(i); ++at)
        row[A.halo->ghosts()[A.ghost.index(at)]] = A.ghost.value(at);
    });
    if (lu_->zero_pivot()) fail<Breakdown>("dense_lu met a column with no pivot, so the matrix is singular");
  }

  std::optional<dense::LayoutLu<Accumulator<T>>> lu_;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind dense_lu = PreconditionerKind::of<DenseFactors, NoOptions>(
    "dense_lu", "A dense LU factorization on all ranks; use it with gmres or refinement");
}

}  // namespace linden
