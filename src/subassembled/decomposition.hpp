#pragma once

#include "comm/halo.hpp"
#include "core/internals.hpp"
#include "linden/subassembled.hpp"

namespace linden {

struct DecompositionData {
  /// Another rank's copy of an unknown that this rank owns.
  struct Copy {
    LocalIndex row;
    GlobalIndex index;  ///< In `copies`.
  };

  Layout copies;                     ///< Every rank's local unknowns, one rank after another.
  std::shared_ptr<const Halo> halo;  ///< Its ghosts are the local unknowns that others own.
  HostVector<GlobalIndex> global;    ///< For each local unknown.
  /// The halo numbers the owned unknowns first. Its entry k is local unknown `perm[k]`; `iperm` is the
  /// inverse.
  HostVector<LocalIndex> iperm, perm;
  std::vector<Copy> remote_copies;  ///< In the order of `halo->shared()`.
  bool owned_first;                 ///< The local numbering has the owned unknowns first too.

  const Layout& layout() const { return halo->layout(); }
  LocalIndex size() const { return copies.owned(); }
};

inline const DecompositionData& data_of(const Decomposition& decomposition) {
  return Internals::state_of(decomposition);
}

/// Like `Communicator::together`, but an InputError also says which of several ranks it came from.
void check_on_each_rank(const Communicator& comm, const std::function<void()>& check);

}  // namespace linden
