#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "solve/amg/coarsening/aggregates.hpp"
#include "solve/amg/coarsening/finest_modes.hpp"
#include "solve/amg/coarsening/non_galerkin.hpp"
#include "solve/amg/coarsening/prolongators.hpp"
#include "solve/amg/coarsening/rules.hpp"
#include "solve/amg/registry.hpp"

namespace linden {
namespace {

/// Smoothed aggregation (Vaněk, Mandel and Brezina 1996). With no near-null space, the constant is implied.
template <class T>
class SmoothedAggregation final : public Coarsening<T> {
 public:
  explicit SmoothedAggregation(const CoarseningInput<T>& input)
      : may_approximate_(!input.options.galerkin && properties_of(input.system).hermitian() &&
                         properties_of(input.system).definite_diagonal()),
        options_(input.options) {
    FinestModes<T> finest = finest_modes(input.system, options_);
    modes_ = std::move(finest.modes);
    recovered_ = finest.recovered;
    positive_couplings_ = properties_of(input.system).positive_couplings;
  }

  GhostedCsr<T> prolongator(const GhostedCsr<T>& A, const LevelScaling<T>& scaling) override {
    const Strength strength =
        find_strength<T>(A, scaling.diagonal, modes_.block_size, Measure::symmetric,
                         aggregation_threshold(options_, modes_.count > 0, positive_couplings_, finest_));
    finest_ = false;
    CoarseNodes aggregates = number_coarse_nodes(aggregate_neighbourhoods(strength), *strength.halo,
                                                 options_.coarse_rows / std::max(modes_.count, 1));
    if (modes_.count > 0) {
      return smoothed_block_prolongator<T>(A, scaling.diagonal, aggregates,
                                           prolongator_step(scaling.spectral_bound, /*filtered=*/false),
                                           modes_);
    }
    // Below the finest level, an approximation costs the solve what it saves the set-up.
    if (std::exchange(may_approximate_, false) && suits_non_galerkin(strength, aggregates)) {
      GhostedCsr<T> P = smoothed_prolongator<T>(A, scaling.diagonal, nullptr, aggregates,
                                                prolongator_step(scaling.spectral_bound, /*filtered=*/false));
      if (fills_coarse_matrix(P, A)) return tentative_prolongator<T>(A.layout, aggregates);
      approximation_.emplace(std::move(aggregates), scaling.spectral_bound);
      return P;
    }
    const double omega = prolongator_step(scaling.spectral_bound, /*filtered=*/true);
    GhostedCsr<T> P = smoothed_prolongator<T>(A, scaling.diagonal, &strength, aggregates, omega);
    if (fills_coarse_matrix(P, A)) return tentative_prolongator<T>(A.layout, aggregates);
    return P;
  }

  std::optional<GalerkinProduct<T>> approximate_product(const GhostedCsr<T>& P,
                                                        std::span<const T> diagonal) override {
    if (!approximation_) return std::nullopt;
    const auto [aggregates, radius] = *std::exchange(approximation_, std::nullopt);
    return non_galerkin_product(P, diagonal, aggregates, prolongator_step(radius, /*filtered=*/false),
                                radius);
  }

  std::string summary() const override {
    return recovered_ ? "rigid-body modes from the entries, aggregation" : "aggregation";
  }
  const NearNullSpace<T>& near_null_space() const override { return modes_; }

 private:
  /// True of networks, where a row's neighbours all lie in different aggregates.
  static bool fills_coarse_matrix(const GhostedCsr<T>& P, const GhostedCsr<T>& A) {
    const Communicator& comm = comm_of(A.layout);
    const Offset entries = comm.sum(P.block.nonzeros());
    return entries > 6 * A.layout.global() && 2 * entries > comm.sum(A.block.nonzeros());
  }

  bool may_approximate_;
  /// The aggregates and the spectral bound of the last prolongator, if its product is to be approximated.
  std::optional<std::pair<CoarseNodes, double>> approximation_;
  MultigridOptions options_;
  NearNullSpace<T> modes_;
  double positive_couplings_;
  bool finest_ = true, recovered_ = false;
};

}  // namespace

namespace coarsenings {
extern const CoarseningKind aggregation = CoarseningKind::of<SmoothedAggregation>("aggregation");
}

}  // namespace linden
