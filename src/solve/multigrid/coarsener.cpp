#include "solve/multigrid/coarsener.hpp"

#include "core/parallel.hpp"
#include "solve/multigrid/aggregates.hpp"
#include "solve/multigrid/prolongation.hpp"
#include "sparse/algebra.hpp"

namespace linden {
namespace {

using Coarsening = MultigridOptions::Coarsening;

/// A constant in each of a node's unknowns.
template <class T>
NearNullSpace<T> translations(LocalIndex rows, int size) {
  NearNullSpace<T> modes{size, size, HostVector<T>(Offset{rows} * size)};
  parallel_for(Offset{rows} * size, [&](Offset k) { modes.values[k] = T(k / size % size == k % size); });
  return modes;
}

}  // namespace

template <class T>
Coarsener<T>::Coarsener(const System<T>& system, const MultigridOptions& options)
    : options_(options), modes_{1, 0, {}} {
  const bool by_nodes =
      options.coarsening == Coarsening::automatic || options.coarsening == Coarsening::aggregation;
  if (by_nodes) {
    const int size = agree_on_block_size(
        system.matrix(), system.profile(),
        options.block_size > 0 ? options.block_size : system.near_null_space().block_size);
    if (system.near_null_space().count > 0) {
      modes_ = system.near_null_space();
    } else if (size > 1) {
      modes_ = translations<T>(system.layout().owned(), size);
    }
    modes_.block_size = size;
  }
  if (options.coarsening == Coarsening::automatic) {
    options_.coarsening =
        modes_.count > 0 || system.profile().hermitian() ? Coarsening::aggregation : Coarsening::classical;
  }
}

template <class T>
double Coarsener<T>::threshold() const {
  if (options_.strength > 0) return options_.strength;
  if (options_.coarsening != Coarsening::aggregation) return 0.25;
  if (modes_.count > 0) return 0.1;
  // Bilinear elements, however stretched, couple their corners a quarter as much as their strong
  // neighbours. Coarse levels have wider stencils with more couplings of middle size.
  return level_ == 0 ? 0.27 : 0.15;
}

template <class T>
Joined<T> Coarsener<T>::pairwise(const Joined<T>& A, std::span<const T> diagonal, int pairings) const {
  const Strength strength = find_strength(A, diagonal, 1, Measure::directed, threshold());
  Joined<T> P = piecewise_constant<T>(
      A.layout, number_coarse_nodes(find_pairs(strength), *A.halo, options_.coarse_rows));
  if (pairings == 1 || P.halo->layout().global() <= options_.coarse_rows) return P;
  const Joined<T> paired = project(A, P).coarse;
  return multiply(P, pairwise(paired, linden::diagonal(paired.block), pairings - 1));
}

template <class T>
Joined<T> Coarsener<T>::prolongation(const Joined<T>& A, std::span<const T> diagonal, double bound) {
  if (options_.coarsening == Coarsening::pairwise) return pairwise(A, diagonal, options_.pairings);
  const bool classical = options_.coarsening == Coarsening::classical;
  const Strength strength = find_strength(A, diagonal, block_size(),
                                          classical ? Measure::directed : Measure::symmetric, threshold());
  ++level_;
  const CoarseNodes coarse =
      number_coarse_nodes(classical ? split_pmis(strength) : find_neighbourhoods(strength), *strength.halo,
                          options_.coarse_rows / std::max(modes_.count, 1));
  if (classical) return extended_interpolation(A, strength, coarse, 4);
  const double omega = 1.4 / bound;
  return modes_.count > 0 ? smoothed_modes(A, diagonal, coarse, omega, modes_)
                          : smoothed_constant(A, strength, coarse, omega);
}

#define INSTANTIATE(T) template class Coarsener<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
