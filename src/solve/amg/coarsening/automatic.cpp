#include "comm/where.hpp"
#include "solve/amg/coarsening/rules.hpp"
#include "solve/amg/registry.hpp"

namespace linden {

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
        positive_couplings_(properties_of(input.system).positive_couplings) {}

  GhostedCsr<T> prolongator(const GhostedCsr<T>& A, const LevelScaling<T>& scaling) override {
    switched_ =
        switched_ ||
        (near_null_space().count == 0 &&
         comm_of(A.layout).any(defeats_aggregation(A.block, hermitian_, positive_couplings_, !aggregated_)));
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
  std::unique_ptr<Coarsening<T>> aggregation_, classical_;
  bool hermitian_;
  double positive_couplings_;
  bool aggregated_ = false, switched_ = false;
};

}  // namespace

namespace coarsenings {
extern const CoarseningKind automatic = CoarseningKind::of<Automatic>("auto");
}

}  // namespace linden
