#pragma once

#include "support/systems.hpp"

namespace linden::test {

struct Truss {
  Entries stiffness;
  Numbers coordinates;  ///< Column after column.
};

/// Bars between all the neighbouring nodes of a grid, held at one end; plane if nz is 1.
Truss cantilever(int nx, int ny, int nz);

}  // namespace linden::test
