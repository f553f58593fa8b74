#pragma once

#include "solve/interface/system_data.hpp"

namespace linden {

/// The positions of an elasticity matrix's nodes, for each row, from the entries alone. A node has
/// `dimensions` consecutive displacements. They are approximate, with an origin and a slowly varying scale of
/// their own, but A nearly annihilates the rotations that they give. Absent if there are none such, as for
/// most other matrices a sample of rows shows. Collective.
template <class T>
RowData<double> recover_node_positions(const LinearSystem<T>& system, int dimensions);

}  // namespace linden
