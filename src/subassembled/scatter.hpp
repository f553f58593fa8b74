#pragma once

#include "comm/exchange.hpp"
#include "subassembled/decomposition.hpp"
#include "subassembled/sparse_rows.hpp"

namespace linden::subassembled {

using Copy = DecompositionData::Copy;

/// Brings the values of some copies on other ranks to the rows of their unknowns. Collective.
template <class T>
class ReverseScatter {
 public:
  ReverseScatter(const DecompositionData& decomposition, std::vector<Copy> copies);

  bool empty() const { return rows_.empty(); }
  /// Adds them up, in the order of their ranks.
  void add(const T* local, T* owned);
  /// For at most one copy of each row.
  void put(const T* local, T* owned);

 private:
  Executor executor_;
  Exchange<T> exchange_;
  Array<const LocalIndex> rows_;
  SparseRows<T> sums_;
};

/// Moves entries between an application's local vectors and the solver's owned ones, all in the executor's
/// memory.
template <class T>
class VectorScatter {
 public:
  explicit VectorScatter(const Decomposition& decomposition);

  /// Whether the owned entries of a local vector can serve where they are.
  bool in_place() const { return data_of(decomposition_).owned_first; }
  /// The same for a vector that is assembled as `assembly` says.
  bool in_place(Assembly assembly) const {
    return in_place() && (assembly == Assembly::complete || parts_.empty());
  }

  /// The owned entries. `owned` may be a view of `local`, here and below.
  void gather_owned(const T* local, Vector<T>& owned) const;
  /// Also adds the other ranks' parts, if there are such. Collective.
  void assemble(const T* local, Assembly assembly, Vector<T>& owned);
  /// Sets every copy from its owner. Collective.
  void scatter_forward(const Vector<T>& owned, T* local);

 private:
  Decomposition decomposition_;
  Array<const LocalIndex> owned_at_, ghosts_at_;  ///< Local indices; the first only if not in place.
  Exchange<T> ghosts_;
  ReverseScatter<T> parts_;
};

}  // namespace linden::subassembled
