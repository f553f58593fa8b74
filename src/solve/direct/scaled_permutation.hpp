#pragma once

#include "graph/elimination_tree.hpp"
#include "graph/matching.hpp"
#include "sparse/csr.hpp"

namespace linden {

enum class FillOrdering { nested_dissection, natural };

/// The scaling, matching and fill-reducing ordering that prepare a square block A for a factorization:
///   B(i, j) = row_scale(i) A(row(i), column(j)) column_scale(j)
/// has entries of at most about one, and a large diagonal.
class ScaledPermutation {
 public:
  explicit ScaledPermutation(FillOrdering ordering = FillOrdering::nested_dissection) : ordering_(ordering) {}

  /// Called again with the same pattern, it keeps the ordering unless the matching changes. Unless
  /// `always_match`, a diagonal that is large enough is kept.
  template <class T>
  void compute(const Csr<T>& A, bool always_match = false);
  /// B, with the whole diagonal stored.
  template <class T>
  Csr<Accumulator<T>> apply(const Csr<T>& A) const;

  LocalIndex row(LocalIndex i) const { return analysis_.perm[i]; }
  LocalIndex column(LocalIndex j) const { return matching_.column_of[row(j)]; }
  double row_scale(LocalIndex i) const { return matching_.row_scale[row(i)]; }
  double column_scale(LocalIndex j) const { return matching_.column_scale[column(j)]; }
  /// Of B. With the natural ordering it holds only `perm`.
  const SymbolicAnalysis& analysis() const { return analysis_; }

 private:
  FillOrdering ordering_;
  Matching matching_;
  SymbolicAnalysis analysis_;
};

}  // namespace linden
