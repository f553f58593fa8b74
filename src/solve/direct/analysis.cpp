#include "solve/direct/analysis.hpp"

#include <optional>

#include "graph/components.hpp"

namespace linden::direct {
namespace {

// Times are in flops of a large GEMM, as in Supernode::cost.

/// Of an ordering, with the rest of a sparse analysis.
double ordering_cost(double rows, double entries) { return 6000 * rows + 1000 * entries; }

/// `symbolic` is of the diagonal blocks, or of more.
double left_looking_cost(const SymbolicAnalysis& symbolic) {
  return 20 * symbolic.flops + 600 * symbolic.entries;
}

/// Before its supernodes are known.
double multifrontal_cost(const SymbolicAnalysis& symbolic) {
  return symbolic.flops + 600 * symbolic.entries + 10000 * static_cast<double>(symbolic.perm.size());
}

Analysis banded(double n, Bandwidths band) {
  return {.scheme = Scheme::banded,
          .entries = n * (band.lower + band.upper + 1.0),
          .flops = n * band.upper * (2.0 * band.lower + 1),
          .memory = {n * static_cast<double>(band.stored()), 2 * n * sizeof(LocalIndex)},
          .band = band};
}

Analysis left_looking(const SymbolicAnalysis& symbolic, std::span<const LocalIndex> block_of,
                      double outside) {
  const auto n = static_cast<double>(block_of.size());
  HostVector<LocalIndex> keys(block_of.size());
  std::ranges::transform(symbolic.perm, keys.begin(), [&](LocalIndex row) { return block_of[row]; });
  Pattern blocks = group_by_key(keys);
  for (LocalIndex& step : blocks.indices) step = symbolic.perm[step];
  const double entries = 2 * symbolic.entries - n + outside;
  constexpr double growth = 2, bytes_per_row = 52;  // Of arrays that are appended to.
  return {.scheme = Scheme::left_looking,
          .entries = entries,
          .flops = symbolic.flops,
          .memory = {growth * entries + n, growth * entries * sizeof(LocalIndex) + bytes_per_row * n},
          .blocks = std::move(blocks),
          .most_flops = 4 * symbolic.flops + 1000 * n};
}

Analysis multifrontal(const Pattern& B, Graph graph, const SymbolicAnalysis& symbolic, int sides) {
  const double n = B.rows();
  Analysis analysis{.entries = sides * (symbolic.entries - n) + n,
                    .flops = sides * symbolic.flops / 2,
                    .graph = std::move(graph),
                    .supernodes = find_supernodes(symbolic)};
  analysis.memory = peak_memory(analysis.supernodes.nodes, sides);
  analysis.memory.other_bytes +=
      sides / 2.0 * static_cast<double>(B.indices.size() * sizeof(AssemblyTree::Entry));
  for (const Supernode& node : analysis.supernodes.nodes) {
    analysis.factor_cost += sides * node.cost();
    analysis.solve_cost += node.solve_cost();
  }
  return analysis;
}

Offset entries_between_blocks(const Pattern& B, std::span<const LocalIndex> block_of) {
  Offset count = 0;
  for (LocalIndex i = 0; i < B.rows(); ++i)
    count += std::ranges::count_if(B.row(i), [&](LocalIndex j) { return block_of[j] != block_of[i]; });
  return count;
}

Pattern diagonal_blocks(const Pattern& B, std::span<const LocalIndex> block_of) {
  Pattern inside{.columns = B.columns};
  for (LocalIndex i = 0; i < B.rows(); ++i) {
    std::ranges::copy_if(B.row(i), std::back_inserter(inside.indices),
                         [&](LocalIndex j) { return block_of[j] == block_of[i]; });
    inside.offsets.push_back(std::ssize(inside.indices));
  }
  return inside;
}

/// Fronts take the pattern of B + Bᵀ, and so fill in where the block triangular form does not. The blocks are
/// ordered alone only if they leave out enough of B to matter.
Analysis analyse_for_lu(const Pattern& B, bool left_looking_only, Ordering ordering, const Poll& poll) {
  const HostVector<LocalIndex> block_of = strong_components(B);
  const auto entries = static_cast<double>(B.indices.size());
  const auto outside = static_cast<double>(entries_between_blocks(B, block_of));
  std::optional<SymbolicAnalysis> of_blocks;
  if (left_looking_only || outside > entries / 8) {
    of_blocks = order_for_fill(adjacency_graph(diagonal_blocks(B, block_of)), ordering, poll);
    const double least_otherwise = multifrontal_cost(*of_blocks) + ordering_cost(B.rows(), entries);
    if (left_looking_only || left_looking_cost(*of_blocks) < least_otherwise)
      return left_looking(*of_blocks, block_of, outside);
  }
  Graph graph = adjacency_graph(B);
  const SymbolicAnalysis whole = order_for_fill(graph, ordering, poll);
  const SymbolicAnalysis& sparsest = of_blocks ? *of_blocks : whole;
  if (left_looking_cost(sparsest) < multifrontal_cost(whole))
    return left_looking(sparsest, block_of, of_blocks ? outside : 0);
  return multifrontal(B, std::move(graph), whole, 2);
}

/// Whether a band this narrow is factored in less time than an ordering would take.
bool suits_band_storage(Bandwidths band, double entries_per_row) {
  const double cost = 6.0 * band.lower * band.upper + 60 * static_cast<double>(band.stored());
  return cost <= ordering_cost(1, entries_per_row);
}

}  // namespace

Analysis analyse_pattern(const Pattern& B, const PivotPlan& plan, Scheme scheme, Ordering ordering,
                         const Poll& poll) {
  const double n = B.rows();
  const bool automatic = scheme == Scheme::automatic && ordering == Ordering::automatic && n > 0;
  if (automatic || scheme == Scheme::banded) {
    const Bandwidths band = bandwidths(B);
    if (!automatic || suits_band_storage(band, static_cast<double>(B.indices.size()) / n))
      return banded(n, band);
  }
  if (scheme == Scheme::left_looking || (automatic && plan.symmetry == Symmetry::none))
    return analyse_for_lu(B, !automatic, ordering, poll);
  Graph graph = adjacency_graph(B);
  if (!plan.mate.empty()) graph = join_mates(graph, plan.mate);
  const SymbolicAnalysis symbolic = order_for_fill(graph, ordering, poll);
  return multifrontal(B, std::move(graph), symbolic, sides_of(plan.symmetry));
}

}  // namespace linden::direct
