#include "solve/amg/coarsening/aggregates.hpp"
#include "solve/amg/coarsening/prolongators.hpp"
#include "solve/amg/registry.hpp"
#include "sparse/spgemm.hpp"

namespace linden {
namespace {

/// Unsmoothed aggregation by repeated pairing of nodes.
template <class T>
class Pairwise final : public Coarsening<T> {
 public:
  explicit Pairwise(const CoarseningInput<T>& input) : options_(input.options) {}

  GhostedCsr<T> prolongator(const GhostedCsr<T>& A, const LevelScaling<T>& scaling) override {
    return pair_up(A, scaling.diagonal, options_.pairings);
  }

  std::string summary() const override { return "pairwise"; }
  bool needs_k_cycle() const override { return true; }

 private:
  GhostedCsr<T> pair_up(const GhostedCsr<T>& A, std::span<const T> D, int rounds) const {
    const Strength strength = find_strength(A, D, 1, Measure::directed, strength_threshold(options_));
    GhostedCsr<T> P = tentative_prolongator<T>(
        A.layout, number_coarse_nodes(aggregate_pairs(strength), *A.halo, options_.coarse_rows));
    if (rounds == 1 || P.halo->layout().global() <= options_.coarse_rows) return P;
    const GhostedCsr<T> paired = galerkin_product(A, P).coarse;
    return spgemm(P, pair_up(paired, diagonal(paired.block), rounds - 1));
  }

  MultigridOptions options_;
};

}  // namespace

namespace coarsenings {
extern const CoarseningKind pairwise = CoarseningKind::of<Pairwise>("pairwise");
}

}  // namespace linden
