#pragma once

// The coarsenings on a device, for real scalars.

#include "solve/amg/device/strength.hpp"

namespace linden::device {

/// As linden::NearNullSpace.
template <class T>
struct Modes {
  int block_size = 1, count = 0;
  Array<T> values;
};

/// Each node's number on the next level; `count` for one that has none.
struct CoarseNodes {
  /// `roots` has the node that stands for each, or `kernels::unplaced`.
  CoarseNodes(const Executor& executor, const Array<const LocalIndex>& roots);

  LocalIndex count;
  Array<LocalIndex> of;
};

/// Smoothed aggregation around two distance-2 maximal independent sets (Bell, Dalton and Olson 2012; Kelley
/// and Rajamanickam 2022). `modes` become the next level's.
template <class T>
Csr<T> aggregation_prolongator(const Csr<T>& A, const RowNorms<T>& norms, double threshold, double omega,
                               Modes<T>& modes);

/// PMIS, and extended+i interpolation as one sparse product (Li, Sjögreen and Yang 2021).
template <class T>
Csr<T> classical_prolongator(const Csr<T>& A, const RowNorms<T>& norms, double threshold);

}  // namespace linden::device
