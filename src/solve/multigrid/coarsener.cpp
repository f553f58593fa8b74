#include "solve/multigrid/coarsener.hpp"

#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "solve/multigrid/aggregates.hpp"
#include "solve/multigrid/prolongation.hpp"
#include "sparse/algebra.hpp"
#include "sparse/structure.hpp"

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
    : options_(options),
      modes_{1, 0, {}},
      hermitian_(system.profile().hermitian()),
      like_diffusion_(system.profile().positive_couplings < 0.2),
      kind_(options.coarsening == Coarsening::automatic ? Coarsening::aggregation : options.coarsening) {
  if (kind_ == Coarsening::aggregation) {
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
}

// Smoothed aggregation builds the cheaper hierarchy, but its coarse matrices act like central
// differences, which no smoother can handle once convection outweighs diffusion within a cell. And
// where the coefficient jumps from cell to cell, it needs two or three times the iterations.
template <class T>
void Coarsener<T>::choose(const Joined<T>& A) {
  if (options_.coarsening != Coarsening::automatic || kind_ == Coarsening::classical || modes_.count > 0)
    return;
  // On a wide stencil, a classical finest level costs so much more that aggregation is stretched further.
  const bool wide = aggregated_levels_ == 0 && A.block.nonzeros() > 12 * Offset{A.block.rows()};
  const bool convective = !hermitian_ && skewness(A.block) > (wide ? 0.75 : 0.5);
  const bool jumpy = like_diffusion_ && aggregated_levels_ == 0 && diagonal_contrast(A.block) > 100;
  if (comm_of(A.layout).any(convective || jumpy)) kind_ = Coarsening::classical;
}

template <class T>
std::string Coarsener<T>::summary() const {
  if (kind_ != Coarsening::classical) return kind_ == Coarsening::pairwise ? "pairwise" : "aggregation";
  return aggregated_levels_ > 0 ? "aggregation, then classical" : "classical";
}

template <class T>
double Coarsener<T>::threshold() const {
  if (options_.strength > 0) return options_.strength;
  if (kind_ != Coarsening::aggregation) return 0.25;
  if (modes_.count > 0) return 0.1;
  // Coarse levels have wider stencils, with more couplings of middle size.
  return aggregated_levels_ == 0 ? 0.25 : 0.15;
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
  choose(A);
  if (kind_ == Coarsening::pairwise) return pairwise(A, diagonal, options_.pairings);
  const bool classical = kind_ == Coarsening::classical;
  const Strength strength = find_strength(A, diagonal, block_size(),
                                          classical ? Measure::directed : Measure::symmetric, threshold());
  aggregated_levels_ += !classical;
  const CoarseNodes coarse =
      number_coarse_nodes(classical ? split_pmis(strength) : find_neighbourhoods(strength), *strength.halo,
                          options_.coarse_rows / std::max(modes_.count, 1));
  if (classical) return extended_interpolation(A, strength, coarse, 4);
  constexpr double damping = 1.4;  // Theory's 4/3, for a bound that has a margin.
  if (modes_.count > 0) return smoothed_modes(A, diagonal, coarse, damping / bound, modes_);
  // Without its weak couplings, the matrix is diagonally dominant.
  Joined<T> P = smoothed_constant(A, strength, coarse, damping / std::min(bound, 2.0));
  // In a network, a row's neighbours all lie in different aggregates: the coarse matrix would be dense.
  const Communicator& comm = comm_of(A.layout);
  const Offset entries = comm.sum(P.block.nonzeros());
  if (entries > 6 * A.layout.global() && 2 * entries > comm.sum(A.block.nonzeros()))
    return piecewise_constant<T>(A.layout, coarse);
  return P;
}

#define INSTANTIATE(T) template class Coarsener<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
