#pragma once

#include "linden/matrix.hpp"

namespace linden {

/// A Laplacian on a grid whose nodes are numbered along x, then y, then z.
struct Stencil {
  int points;  ///< 5 or 9 in two dimensions, 7 or 27 in three.
  GlobalIndex side;
};

/// Each rank makes its own rows. Collective.
template <class T>
Matrix<T> make_stencil(const Context& context, Stencil stencil);

}  // namespace linden
