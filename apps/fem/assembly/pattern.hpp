#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "fem/assembly/packs.hpp"
#include "sparse/csr.hpp"

namespace linden {

/// The entries that elements make in the owned rows, and where each element's entries go.
struct MeshPattern {
  /// As `kernels::ScatterTarget` has them: bytes if every row is short enough, else the wide ones.
  struct Places {
    HostVector<std::uint8_t> bytes;
    HostVector<LocalIndex> wide;
  };

  std::shared_ptr<const Pattern> owned, ghost;
  std::vector<Places> places;  ///< For each set of elements.
};

/// `sets` must not have been uploaded. Nodes from `owned` up to `local` are ghosts.
MeshPattern find_pattern(std::span<const ElementPacks> sets, LocalIndex owned, LocalIndex local);

}  // namespace linden
