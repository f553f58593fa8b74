#pragma once

#include "comm/exchange.hpp"
#include "host/decomposition.hpp"
#include "host/sparse_rows.hpp"

namespace linden {

/// A caller's memory as one column. It has no padding, so it is for kernels that read row by row,
/// and it must not be swapped with a vector that owns its memory.
template <class T>
Vector<T> view(const Layout& layout, T* owned) {
  return Internals::make<Vector<T>>(layout, std::shared_ptr<T>(std::shared_ptr<void>(), owned), 1,
                                    layout.owned());
}

}  // namespace linden

namespace linden::host {

using Copy = DecompositionData::Copy;

/// Brings the values of some copies on other ranks to the rows of their unknowns. Collective.
template <class T>
class Inflow {
 public:
  Inflow(const DecompositionData& ranks, std::vector<Copy> copies);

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

/// Between a host code's local vectors and the solver's owned ones, all in the executor's memory.
template <class T>
class Transfer {
 public:
  explicit Transfer(const Decomposition& decomposition);

  /// Whether the owned entries of a local vector can serve where they are.
  bool in_place() const { return data_of(decomposition_).owned_first; }
  /// The same, after summing.
  bool in_place(Assembly assembly) const {
    return in_place() && (assembly == Assembly::complete || parts_.empty());
  }

  /// The owned entries. `owned` may be a view of `local`, here and below.
  void pick(const T* local, Vector<T>& owned) const;
  /// Also adds the other ranks' parts, if there are such. Collective.
  void assemble(const T* local, Assembly assembly, Vector<T>& owned);
  /// Sets every copy from its owner. Collective.
  void spread(const Vector<T>& owned, T* local);

 private:
  Decomposition decomposition_;
  Array<const LocalIndex> owned_at_, ghosts_at_;  ///< Local indices; the first only if not in place.
  Exchange<T> ghosts_;
  Inflow<T> parts_;
};

}  // namespace linden::host
