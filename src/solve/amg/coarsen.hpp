#pragma once

// The level loop of multigrid's set-up, which the solver and batches share.

#include "solve/amg/coarsening/coarsening.hpp"

namespace linden {

/// Stores the levels that `coarsen` finds, in the form that its cycle needs.
template <class T>
class LevelBuilder {
 public:
  virtual ~LevelBuilder() = default;
  /// Starts a level for A, which has `nonzeros` over all ranks. True if that is solved directly.
  virtual bool add_level(const GhostedCsr<T>& A, Offset nonzeros) = 0;
  virtual LevelScaling<T> add_smoother(const GhostedCsr<T>& A) = 0;
  /// Stores P and the restriction, and returns the Galerkin product.
  virtual GhostedCsr<T> step_down(GhostedCsr<T> A, GhostedCsr<T> P, HostVector<T> diagonal) = 0;
};

/// Adds levels until one is solved directly, or until coarsening no longer pays. Returns the last one's
/// matrix. Collective.
template <class T>
GhostedCsr<T> coarsen(const Matrix<T>& finest, Coarsening<T>& coarsening, const MultigridOptions& options,
                      LevelBuilder<T>& builder);

}  // namespace linden
