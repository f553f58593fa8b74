#pragma once

#include "linden/solver.hpp"
#include "solve/system.hpp"

namespace linden {

/// What the hints tell of the vectors that a matrix on `layout` nearly annihilates: those given,
/// or the rigid-body motions of the coordinates. Collective.
template <class T>
NearNullSpace<T> near_null_space(const Layout& layout, const SolverHints<T>& hints);

}  // namespace linden
