#pragma once

#include <metis.h>

#include <mutex>

#include "sparse/csr.hpp"

namespace linden {

/// The pattern of A + Aᵀ without the diagonal, as METIS takes it.
struct MetisGraph {
  explicit MetisGraph(const Pattern& A);
  LocalIndex size() const { return static_cast<LocalIndex>(offsets.size() - 1); }
  std::span<const idx_t> operator[](LocalIndex vertex) const {
    return {neighbours.data() + offsets[vertex], neighbours.data() + offsets[vertex + 1]};
  }

  HostVector<idx_t> offsets, neighbours;
};

/// Throws unless METIS has the indices and the memory for A. It prints when an allocation fails.
void require_room_for_metis(const Pattern& A);

/// METIS keeps one random state for the whole process.
std::mutex& metis_mutex();

}  // namespace linden
