#include "core/fail.hpp"
#include "dense/layout_lu.hpp"
#include "solve/registry.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

/// A direct solve on all ranks that treats every entry as nonzero, always in double precision.
template <class T>
class DenseFactors final : public Preconditioner<T> {
 public:
  DenseFactors(const System<T>& system, const NoOptions& /*options*/) : lu_(system.layout()) {
    update(system);
  }

  bool update(const System<T>& system) override {
    const MatrixData<T>& A = data_of(system.matrix());
    lu_.factor([&](LocalIndex i, Wide<T>* row) {
      for (Offset at = A.owned.begin(i); at < A.owned.end(i); ++at)
        row[A.layout.first() + A.owned.index(at)] = A.owned.value(at);
      if (A.ghost.nonzeros() == 0) return;
      for (Offset at = A.ghost.begin(i); at < A.ghost.end(i); ++at)
        row[A.halo->ghosts()[A.ghost.index(at)]] = A.ghost.value(at);
    });
    if (lu_.zero_pivot()) fail<Breakdown>("dense_lu met a column with no pivot, so the matrix is singular");
    return true;
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    std::vector<Wide<T>> whole = dense::gather_whole(r);
    lu_.solve(whole);
    dense::scatter_whole<T>(whole, z);
  }

  std::string summary() const override { return lu_.summary(); }

 private:
  dense::LayoutLu<Wide<T>> lu_;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind dense_lu = PreconditionerKind::of<DenseFactors, NoOptions>(
    "dense_lu", "A dense LU factorization on all ranks; use it with gmres or refinement");
}

}  // namespace linden
