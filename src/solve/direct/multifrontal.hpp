#pragma once

#include <memory>

#include "exec/executor.hpp"
#include "solve/direct/assembly_tree.hpp"
#include "solve/direct/factors.hpp"
#include "solve/direct/front_memory.hpp"

namespace linden::direct {

using kernels::Symmetry;

inline int sides_of(Symmetry symmetry) { return symmetry == Symmetry::none ? 2 : 1; }

/// The factors L D U of a multifrontal elimination with delayed pivots (Duff and Reid 1983). Rows and columns
/// are named by their step in the tree, whenever they are eliminated.
template <class T>
struct FrontalFactors final : Factors<T> {
  /// `executor` is of the kind `cpu`, and gives the SIMD level.
  FrontalFactors(std::shared_ptr<const AssemblyTree> assembly_tree, Symmetry kind, Executor executor)
      : tree(std::move(assembly_tree)), symmetry(kind), cpu(std::move(executor)) {}

  bool factor(std::span<const T> entries, const PivotRule& rule, const Poll& poll) override;
  double reusable_bytes() const override { return static_cast<double>(values.size() * sizeof(T)); }

  std::span<const LocalIndex> order() const override { return tree->perm; }
  Offset work_size(Offset width) const override {
    return sides() * width * (tree->rows() + std::ssize(tree->ghost_sources));
  }
  const T* substitute(bool transposed, Offset width, std::span<T> work) const override;

  PivotCounts counts() const override;
  HostVector<T> pivots() const override;
  int sign_of_interchanges() const override;

  int sides() const { return sides_of(symmetry); }

  std::shared_ptr<const AssemblyTree> tree;
  Symmetry symmetry;
  Executor cpu;
  /// By supernode. They point into the arrays below, and into the tree.
  HostVector<kernels::Front<T>> fronts;
  HostVector<T> subdiagonal;
  HostVector<T> values;
  HostVector<LocalIndex> labels;
  std::vector<Arena<T>> value_arenas;  ///< By task, like the next.
  std::vector<Arena<LocalIndex>> label_arenas;
  LocalIndex relaxed_pivots = 0;
  Offset largest_order = 0;
};

/// The memory of a factorization, in which scalars of either precision may be stored.
struct Footprint {
  double scalars = 0, other_bytes = 0;

  double bytes(std::size_t scalar_bytes) const {
    return scalars * static_cast<double>(scalar_bytes) + other_bytes;
  }
};

/// The most that frontal factors take on one thread if no pivot is delayed.
Footprint peak_memory(std::span<const Supernode> nodes, int sides);

}  // namespace linden::direct
