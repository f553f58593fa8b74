#pragma once

#include <utility>

#include "comm/communicator.hpp"
#include "linden/layout.hpp"

namespace linden::meshing {

/// Finds a file's nodes by their tags, when each rank has read a range of them. A tag's entry lives on the
/// rank that its hash names. Every call is collective.
class NodeDirectory {
 public:
  /// `tags` are those of this rank's nodes of `slices`. Refuses one that is defined twice.
  NodeDirectory(const Layout& slices, const HostVector<std::int64_t>& tags);

  /// The nodes' global indices. Refuses a tag that is not defined, and names its `user`.
  HostVector<GlobalIndex> find(const HostVector<std::int64_t>& tags, std::string_view user) const;

 private:
  Communicator comm_;
  HostVector<std::pair<std::int64_t, GlobalIndex>> entries_;  ///< By tag.
};

}  // namespace linden::meshing
