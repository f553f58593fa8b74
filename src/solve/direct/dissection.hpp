#pragma once

#include "sparse/csr.hpp"

namespace linden {

/// An order of elimination, and what it costs if no pivot leaves the diagonal.
struct EliminationOrder {
  HostVector<LocalIndex> order;
  double entries = 0;  ///< Of L, with the diagonal; U has as many.
  double flops = 0;    ///< Of an LU factorization, counting operations on scalars.
};

/// METIS's nested dissection of the graph of A + Aᵀ, with each subtree of the elimination tree
/// kept together. Throws ResourceError if the graph is too large for METIS or for the memory.
EliminationOrder dissect(const Pattern& A);

}  // namespace linden
