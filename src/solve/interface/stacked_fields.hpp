#pragma once

// Systems with all of one field's rows and then all of the next, and the nodes in the same order in each.
// Every function is collective.

#include "linden/preconditioner.hpp"
#include "solve/interface/system_data.hpp"
#include "sparse/redistribution.hpp"

namespace linden {

/// The number of such fields; 1 if there are none, or a preconditioner with `traits` needs the rows as they
/// are.
template <class T>
int count_stacked_fields(const LinearSystem<T>& system, const Traits& traits);

/// Tells each row which of its node's unknowns it is, and gives it that node's coordinates.
template <class T>
void label_stacked_fields(SystemData<T>& system, int fields);

/// Numbers the rows node by node, with equal shares of the nodes on the ranks.
Redistribution interleaving(const Layout& layout, int fields);

}  // namespace linden
