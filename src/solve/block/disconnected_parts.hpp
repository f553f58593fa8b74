#pragma once

#include "solve/interface/system_data.hpp"
#include "sparse/connected_parts.hpp"
#include "sparse/redistribution.hpp"

namespace linden {

/// The parts of a square matrix that no stored entry couples, largest first. Every call but the accessors is
/// collective.
class DisconnectedParts {
 public:
  template <class T>
  explicit DisconnectedParts(const Matrix<T>& A);

  /// Their rows, over all ranks. A row that is coupled to nothing counts as no part, and in no part.
  const std::vector<GlobalIndex>& sizes() const { return sizes_; }

  /// The rows of `count` groups, or of fewer if there are fewer parts: one part in each, and all the other
  /// parts in the last. A row that is coupled to nothing stays with the row before it, as it may be a fixed
  /// unknown of the same node.
  std::vector<Redistribution> groups(std::size_t count) const;

 private:
  Layout layout_;
  HostVector<LocalIndex> part_;    ///< Of each owned row, as `connected_parts` numbers them.
  std::vector<LocalIndex> place_;  ///< Of each such number in `sizes_`.
  std::vector<GlobalIndex> sizes_;
};

}  // namespace linden
