#include "comm/where.hpp"
#include "solve/amg/registry.hpp"
#include "sparse/structure.hpp"

namespace linden {

namespace coarsenings {
extern const CoarseningKind aggregation, classical;
}

namespace {

/// Smoothed aggregation, which builds the cheaper hierarchy, down to the first level that it does not suit;
/// from there on, classical coarsening.
template <class T>
class Automatic final : public Coarsening<T> {
 public:
  explicit Automatic(const CoarseningInput<T>& input)
      : aggregation_(coarsenings::aggregation.make(input)),
        classical_(coarsenings::classical.make(input)),
        hermitian_(properties_of(input.system).hermitian()),
        like_diffusion_(properties_of(input.system).positive_couplings < 0.2) {}

  GhostedCsr<T> prolongator(const GhostedCsr<T>& A, const LevelScaling<T>& scaling) override {
    switched_ = switched_ || (near_null_space().count == 0 && defeats_aggregation(A));
    if (switched_) return classical_->prolongator(A, scaling);
    aggregated_ = true;
    return aggregation_->prolongator(A, scaling);
  }

  std::optional<GalerkinProduct<T>> approximate_product(const GhostedCsr<T>& P,
                                                        std::span<const T> diagonal) override {
    return aggregation_->approximate_product(P, diagonal);
  }

  std::string summary() const override {
    if (!switched_) return aggregation_->summary();
    return aggregated_ ? "aggregation, then classical" : "classical";
  }

  const NearNullSpace<T>& near_null_space() const override { return aggregation_->near_null_space(); }

 private:
  // Aggregation's coarse matrices act like central differences, which no smoother can handle once convection
  // outweighs diffusion within a cell. And where the coefficient jumps from cell to cell, aggregation needs
  // two or three times the iterations.
  bool defeats_aggregation(const GhostedCsr<T>& A) const {
    // A classical finest level costs far more on a wide stencil, so aggregation is kept for longer there.
    const bool wide = !aggregated_ && A.block.nonzeros() > 12 * Offset{A.block.rows()};
    const bool convective = !hermitian_ && skewness(A.block) > (wide ? 0.75 : 0.5);
    const bool jumps = like_diffusion_ && !aggregated_ && diagonal_contrast(A.block) > 100;
    return comm_of(A.layout).any(convective || jumps);
  }

  std::unique_ptr<Coarsening<T>> aggregation_, classical_;
  bool hermitian_, like_diffusion_;
  bool aggregated_ = false, switched_ = false;
};

}  // namespace

namespace coarsenings {
extern const CoarseningKind automatic = CoarseningKind::of<Automatic>("auto");
}

}  // namespace linden
