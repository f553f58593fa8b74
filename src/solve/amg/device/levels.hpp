#pragma once

#include "solve/amg/cycle.hpp"
#include "solve/interface/system_data.hpp"

namespace linden::device {

/// Whether the large levels are built on the device: for a real matrix of a mesh on one rank, with one of
/// multigrid's Jacobi smoothers, and aggregation or classical coarsening.
template <class T>
bool sets_multigrid_up(const LinearSystem<T>& system, const MultigridOptions& options);

template <class T, class W>
struct Levels {
  std::vector<Level<W>> levels;
  std::string coarsening;  ///< Its summary.
  bool classical = false;  ///< The last of them was coarsened that way.
  /// The next level, which is small enough for the host; none if coarsening has ended.
  std::optional<LinearSystem<T>> rest;
};

/// T is real, and `finest` is the system's matrix in W's precision.
template <class T, class W>
Levels<T, W> build_levels(const LinearSystem<T>& system, const MultigridOptions& options,
                          const std::shared_ptr<const MatrixOperator<W>>& finest);

}  // namespace linden::device
