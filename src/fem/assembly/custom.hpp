#pragma once

// Assembly of an equation that is compiled in the caller's own file, with that file's SIMD flags.

#include <string>

#include "exec/cpu/simd_lanes.hpp"
#include "fem/assembly/cell_kernels.hpp"
#include "fem/assembly/transport.hpp"
#include "linden/error.hpp"

namespace linden {

/// As `assembler.assemble`, with `equation` (see kernels/assembly/point.hpp) in place of the materials. The
/// mesh must have dimension D, and be on a processor. Collective.
template <int D, class Equation>
static Matrix<double> assemble_equation(TransportAssembler& assembler, const Equation& equation,
                                        const TransportState& state, Vector<double>& b) {
  const auto launch = [&](const kernels::CellWork& work, LocalIndex cells, void* findings) {
    if (work.elements.dimension != D) {
      throw InputError("the equation is for dimension " + std::to_string(D) +
                       ", but the mesh has dimension " + std::to_string(work.elements.dimension));
    }
    with_cell_kernel<D>(work, equation, true, [&](const auto& kernel) {
      run_on_lanes(kernel, {.size = cells, .result = findings});
    });
  };
  return assembler.assemble_with(launch, state, b);
}

}  // namespace linden
