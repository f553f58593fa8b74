#pragma once

#include "kernels/assembly/cells.hpp"
#include "kernels/assembly/faces.hpp"
#include "kernels/assembly/transport.hpp"

namespace linden::kernels {

/// The kernels on packs that every back end provides.
using PackKernels = List<AssembleCells<Transport, 1, 0>, AssembleCells<Transport, 2, 0>,
                         AssembleCells<Transport, 3, 0>, AssembleFaces, Integrate>;

/// Those for tri3, quad4, tet4 and hex8, which all provide but the reference, against which they are tested.
using TunedPackKernels = List<AssembleCells<Transport, 2, 3>, AssembleCells<Transport, 2, 4>,
                              AssembleCells<Transport, 3, 4>, AssembleCells<Transport, 3, 8>>;

}  // namespace linden::kernels
