#pragma once

#include "subassembled/scatter.hpp"

namespace linden::subassembled {

/// The unknowns with prescribed values, as all ranks agree on them.
struct DirichletUnknowns {
  /// `listed` are local indices. Collective.
  DirichletUnknowns(const DecompositionData& decomposition, std::span<const LocalIndex> listed);

  std::vector<LocalIndex> rows;   ///< The owned ones.
  std::vector<LocalIndex> local;  ///< All that this rank holds.
  std::vector<Copy> sources;      ///< Where the owner did not list one: the first copy that was listed.
  bool any;                       ///< On any rank.
};

/// Moves the prescribed values out of a vector and back. The solver then sees zeros there, so they
/// come back exact, and their units cannot loosen the tolerance for the other rows.
template <class T>
class DirichletValues {
 public:
  /// Collective.
  DirichletValues(const DecompositionData& decomposition, const DirichletUnknowns& fixed);

  /// Takes the values from the caller's `local` vector, whose owned entries x holds, and checks
  /// them. Afterwards x has them all. Collective.
  void read(const T* local, Vector<T>& x);
  /// Takes the values from x, or writes those last taken into it.
  void save(const Vector<T>& x) { take(x, values_); }
  void restore(Vector<T>& x) const { put(rows_, values_.data(), x.data()); }
  void clear(Vector<T>& x) const { put(rows_, zeros_.data(), x.data()); }
  void clear_local(T* local) const { put(local_, zeros_.data(), local); }
  /// Makes y equal x in the Dirichlet rows.
  void pass_through(const Vector<T>& x, Vector<T>& y);

 private:
  void take(const Vector<T>& x, const Array<T>& into) const;
  void put(const Array<const LocalIndex>& indices, const T* values, T* into) const;

  Executor executor_;
  Array<const LocalIndex> rows_, local_;
  Array<const T> zeros_;
  Array<T> values_, passing_;
  ReverseScatter<T> sources_;
};

}  // namespace linden::subassembled
