#pragma once

#include "solve/multigrid/options.hpp"
#include "solve/system.hpp"
#include "sparse/joined.hpp"

namespace linden {

/// Makes each level's prolongation in turn, carrying the near-null space down. Collective.
template <class T>
class Coarsener {
 public:
  /// Settles what `options` leave open, from the system.
  Coarsener(const System<T>& system, const MultigridOptions& options);

  /// Such as "aggregation", or "aggregation, then classical".
  std::string summary() const;
  /// Of the level whose prolongation comes next.
  int block_size() const { return modes_.block_size; }

  /// `bound` is at least the spectral radius of D⁻¹A.
  Joined<T> prolongation(const Joined<T>& A, std::span<const T> diagonal, double bound);

 private:
  void choose(const Joined<T>& A);
  double threshold() const;
  Joined<T> pairwise(const Joined<T>& A, std::span<const T> diagonal, int pairings) const;

  MultigridOptions options_;
  NearNullSpace<T> modes_;
  bool hermitian_, like_diffusion_;
  MultigridOptions::Coarsening kind_;  ///< For the level at hand.
  int aggregated_levels_ = 0;
};

}  // namespace linden
