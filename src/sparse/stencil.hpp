#pragma once

#include <cmath>
#include <optional>

#include "sparse/redistribution.hpp"

namespace linden {

/// A Laplacian on a grid whose nodes are numbered along x, then y, then z.
struct Stencil {
  int points;  ///< 5 or 9 in two dimensions, 7 or 27 in three.
  GlobalIndex side;

  int dimensions() const { return points == 5 || points == 9 ? 2 : 3; }
  /// A real number, so that an absurd side cannot overflow.
  double rows() const { return std::pow(side, dimensions()); }
  bool has_corners() const { return points == 9 || points == 27; }
};

/// Refuses a stencil that does not exist.
void require_valid(Stencil stencil);

/// Each rank makes its own rows. Collective.
template <class T>
Matrix<T> make_stencil(const Context& context, Stencil stencil);

struct BlockStencil {
  Matrix<double> matrix;
  /// From the natural numbering to the matrix's; empty if they are the same.
  std::optional<Redistribution> renumbering;
};

/// Each rank makes the rows of a block of the grid, which has fewer ghosts than a slab. Collective.
BlockStencil make_block_stencil(const Context& context, Stencil stencil);
BlockStencil make_block_stencil(const Executor& executor, const Communicator& comm, Stencil stencil);

}  // namespace linden
