#pragma once

#include "solve/direct/dissection.hpp"
#include "solve/direct/matching.hpp"

namespace linden {

/// The scales and permutations that get a square block A ready for elimination:
///   B(i, j) = row_scale(i) A(row(i), column(j)) column_scale(j)
/// has entries of at most about one, a heavy diagonal and, if dissected, little fill.
class Arrangement {
 public:
  explicit Arrangement(bool dissected = true) : dissected_(dissected) {}

  /// Fits A. Called again with the same pattern, it keeps the order unless the matching changes.
  template <class T>
  void fit(const Csr<T>& A);
  /// B, with the whole diagonal stored.
  template <class T>
  Csr<Wide<T>> arranged(const Csr<T>& A) const;

  LocalIndex row(LocalIndex i) const { return elimination_.order[i]; }
  LocalIndex column(LocalIndex j) const { return matching_.column_of[row(j)]; }
  double row_scale(LocalIndex i) const { return matching_.row_scale[row(i)]; }
  double column_scale(LocalIndex j) const { return matching_.column_scale[column(j)]; }
  /// Its costs are known only if dissected.
  const EliminationOrder& elimination() const { return elimination_; }

 private:
  void fit_sizes(const Csr<double>& sizes);

  bool dissected_;
  Matching matching_;
  EliminationOrder elimination_;
};

}  // namespace linden
