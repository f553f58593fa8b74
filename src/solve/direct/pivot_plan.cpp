#include "solve/direct/pivot_plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/parallel.hpp"
#include "graph/mirrored_pairs.hpp"

namespace linden::direct {
namespace {

/// Whether A equals its adjoint or its transpose, up to the rounding errors of an assembly.
template <class T>
bool equals_mirror(const Csr<T>& A, std::span<const T> diagonal, Symmetry symmetry) {
  const auto agree = [&](int /*part*/, const MirroredPair& pair) {
    const T value = pair.lower < 0 ? T(0) : A.value(pair.lower);
    const T opposite = pair.upper < 0 ? T(0) : A.value(pair.upper);
    const T difference = value - (symmetry == Symmetry::hermitian ? conjugate(opposite) : opposite);
    if (difference == T(0)) return true;
    const double size =
        std::max(std::abs(value), std::min(std::abs(diagonal[pair.i]), std::abs(diagonal[pair.j])));
    return std::abs(difference) <= 2 * epsilon<T> * size;
  };
  return all_mirrored_pairs(*A.pattern(), agree);
}

template <class T>
Symmetry symmetry_of(const Csr<T>& A, std::span<const T> d) {
  if (equals_mirror<T>(A, d, Symmetry::hermitian)) return Symmetry::hermitian;
  return is_complex<T> && equals_mirror<T>(A, d, Symmetry::symmetric) ? Symmetry::symmetric : Symmetry::none;
}

template <class T>
bool has_one_sign(const HostVector<T>& diagonal) {
  return std::ranges::all_of(diagonal, [](T d) { return std::real(d) > 0; }) ||
         std::ranges::all_of(diagonal, [](T d) { return std::real(d) < 0; });
}

/// The sizes of the entries of a matrix that is scaled so that the largest in each row and column is near
/// one.
struct Equilibrated {
  const Pattern& A;
  std::span<const double> magnitudes;
  const Matching& scales;

  double size(LocalIndex i, Offset k) const {
    return k < 0 ? 0 : scales.row_scale[i] * magnitudes[k] * scales.column_scale[A.indices[k]];
  }

  std::vector<bool> small_diagonals() const {
    std::vector<bool> small(A.rows());
    for (LocalIndex i = 0; i < A.rows(); ++i) small[i] = size(i, A.find(i, i)) < 0.03;
    return small;
  }
};

constexpr double large_entry = 0.1;

/// A small diagonal entry is filled in once a neighbour with a large one is eliminated, which costs less than
/// keeping the two together. Two small ones can only be a 2×2 pivot, and would be delayed until they met.
HostVector<LocalIndex> pair_small_diagonals(const Equilibrated& scaled) {
  const Pattern& A = scaled.A;
  std::vector<bool> unpaired = scaled.small_diagonals();
  HostVector<LocalIndex> mate;
  for (LocalIndex i = 0; i < A.rows(); ++i) {
    if (!unpaired[i]) continue;
    LocalIndex best = i;
    double best_size = large_entry;
    for (Offset k = A.offsets[i]; k < A.offsets[i + 1]; ++k) {
      if (!unpaired[A.indices[k]] || !(scaled.size(i, k) > best_size)) continue;
      best = A.indices[k];
      best_size = scaled.size(i, k);
    }
    if (best == i) continue;
    if (mate.empty()) mate = identity_permutation(A.rows());
    std::swap(mate[i], mate[best]);
    unpaired[i] = unpaired[best] = false;
  }
  return mate;
}

/// Whether the diagonal has small entries, but a neighbour with a large one will fill in each, as in a saddle
/// point. A matching would then take long, and spoil the symmetry of the pattern.
bool small_diagonals_fill_in(const Equilibrated& scaled) {
  const Pattern& A = scaled.A;
  const std::vector<bool> small = scaled.small_diagonals();
  for (LocalIndex i = 0; i < A.rows(); ++i) {
    bool filled_in = !small[i];
    for (Offset k = A.offsets[i]; k < A.offsets[i + 1] && !filled_in; ++k) {
      const LocalIndex j = A.indices[k];
      filled_in = !small[j] && scaled.size(i, k) * scaled.size(j, A.find(j, i)) >= large_entry * large_entry;
    }
    if (!filled_in) return false;
  }
  return true;
}

}  // namespace

template <class T>
PivotPlan plan_pivots(const Csr<T>& A, bool use_symmetry, bool scale) {
  const LocalIndex n = A.rows();
  const HostVector<T> d = diagonal(A);
  PivotPlan plan{.symmetry = use_symmetry ? symmetry_of<T>(A, d) : Symmetry::none};
  if (!scale) {
    plan.matching = {identity_permutation(n), filled(n, 1.0), filled(n, 1.0)};
    return plan;
  }
  const Pattern& pattern = *A.pattern();
  HostVector<double> magnitudes(A.nonzeros());
  parallel_for(A.nonzeros(), [&](Offset k) { magnitudes[k] = std::abs(A.value(k)); });
  const Equilibrated scaled{pattern, magnitudes, plan.matching};
  if (plan.symmetry != Symmetry::none) {
    plan.may_be_definite = plan.symmetry == Symmetry::hermitian && has_one_sign(d);
    plan.matching = equilibration(pattern, magnitudes, /*from_diagonal=*/plan.may_be_definite);
    plan.matching.column_scale =
        plan.matching.row_scale;  // They can differ if A is symmetric only up to rounding.
    plan.mate = pair_small_diagonals(scaled);
    return plan;
  }
  if (std::ranges::count(d, T(0)) > 0) {
    plan.matching = equilibration(pattern, magnitudes, /*from_diagonal=*/true);
    if (small_diagonals_fill_in(scaled)) return plan;
  }
  plan.matching = static_pivots(pattern, magnitudes);
  return plan;
}

Graph join_mates(const Graph& graph, std::span<const LocalIndex> mate) {
  Graph joined;
  joined.adjacency.reserve(2 * graph.adjacency.size());
  joined.offsets.reserve(graph.offsets.size());
  HostVector<LocalIndex> last_listed(graph.vertices(), -1);
  for (LocalIndex v = 0; v < graph.vertices(); ++v) {
    last_listed[v] = v;
    for (const LocalIndex member : {v, mate[v]}) {
      for (const LocalIndex neighbour : graph.neighbours(member)) {
        for (const LocalIndex u : {neighbour, mate[neighbour]}) {
          if (std::exchange(last_listed[u], v) != v) joined.adjacency.push_back(u);
        }
      }
    }
    joined.offsets.push_back(std::ssize(joined.adjacency));
  }
  return joined;
}

#define INSTANTIATE(T) template PivotPlan plan_pivots(const Csr<T>&, bool, bool);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::direct
