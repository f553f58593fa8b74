#pragma once

#include "comm/halo.hpp"
#include "core/internals.hpp"
#include "linden/host.hpp"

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
  /// Each local unknown's number in the halo, which has the owned ones first; and the inverse.
  HostVector<LocalIndex> place, local;
  std::vector<Copy> elsewhere;  ///< In the order of `halo->shared()`.
  bool owned_first;

  const Layout& layout() const { return halo->layout(); }
  LocalIndex size() const { return copies.owned(); }
};

inline const DecompositionData& data_of(const Decomposition& decomposition) {
  return Internals::state_of(decomposition);
}

/// Like `Communicator::together`, but an InputError also says which of several ranks it came from.
void check_on_each_rank(const Communicator& comm, const std::function<void()>& check);

}  // namespace linden
