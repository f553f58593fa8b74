#pragma once

// The preconditioner `mumps`: factors that are spread over all ranks, for those that no one node can hold.

#include <memory>

#include "comm/communicator.hpp"
#include "linden/error.hpp"
#include "linden/preconditioner.hpp"

namespace linden {

/// For when `lu` was refused the first rank's memory: `mumps`, not yet set up. Throws the refusal if there is
/// no other node to draw on, or with the reason if MUMPS cannot be used. Collective.
template <class T>
std::unique_ptr<Preconditioner<T>> mumps_in_place_of_lu(const Communicator& comm,
                                                        const ResourceError& refusal);

}  // namespace linden
