#pragma once

#include <optional>

#include "solve/amg/options.hpp"
#include "solve/interface/system_data.hpp"
#include "sparse/spgemm.hpp"

namespace linden {

/// What a coarsening is constructed from. It keeps no reference to either.
template <class T>
struct CoarseningInput {
  const LinearSystem<T>& system;
  const MultigridOptions& options;
};

/// What a smoother's set-up has found out about a level's matrix, and a coarsening needs too.
template <class T>
struct LevelScaling {
  HostVector<T> diagonal;
  double spectral_bound;  ///< At least the spectral radius of D⁻¹A.
};

/// Makes the prolongator of each level in turn, finest first. Collective.
template <class T>
class Coarsening {
 public:
  virtual ~Coarsening() = default;

  virtual GhostedCsr<T> prolongator(const GhostedCsr<T>& A, const LevelScaling<T>& scaling) = 0;
  /// What stands in for the Galerkin product with the last prolongator, P, if anything does.
  virtual std::optional<GalerkinProduct<T>> approximate_product(const GhostedCsr<T>& /*P*/,
                                                                std::span<const T> /*diagonal*/) {
    return std::nullopt;
  }
  /// Such as "classical".
  virtual std::string summary() const = 0;
  /// Whether a V-cycle would lose its independence of the mesh size, so that the default is a K-cycle.
  virtual bool needs_k_cycle() const { return false; }

  /// Of the level whose prolongator comes next. That level's matrix has full blocks of this `block_size`.
  virtual const NearNullSpace<T>& near_null_space() const {
    static const NearNullSpace<T> scalar{.block_size = 1};
    return scalar;
  }
  int block_size() const { return near_null_space().block_size; }
};

/// The option `strength`, unless that is left open.
inline double strength_threshold(const MultigridOptions& options, double fallback = 0.25) {
  return options.strength > 0 ? options.strength : fallback;
}

}  // namespace linden
