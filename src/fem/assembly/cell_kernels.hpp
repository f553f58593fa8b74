#pragma once

#include "kernels/assembly/cells.hpp"

namespace linden {

/// Calls `run` with the kernel for cells of dimension D: that for their very type, if there is one and
/// `tuned` allows it, or else that for any cell.
template <int D, class Equation, class Run>
void with_cell_kernel(const kernels::CellWork& work, const Equation& equation, bool tuned, const Run& run) {
  if constexpr (D > 1) {
    constexpr int simplex = D + 1, cube = 1 << D;
    if (tuned && work.elements.width == simplex)
      return run(kernels::AssembleCells<Equation, D, simplex>{work, equation});
    if (tuned && work.elements.width == cube)
      return run(kernels::AssembleCells<Equation, D, cube>{work, equation});
  }
  run(kernels::AssembleCells<Equation, D, 0>{work, equation});
}

}  // namespace linden
