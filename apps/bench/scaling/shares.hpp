#pragma once

// What each rank of a decomposition computes and sends, counted without making the decomposition.

#include <vector>

#include "sparse/csr.hpp"
#include "sparse/stencil.hpp"

namespace linden::bench {

struct Share {
  struct Message {
    int rank;
    Offset values;
    bool operator==(const Message&) const = default;
  };

  Offset rows = 0, owned_entries = 0;
  Offset ghost_rows = 0, ghost_entries = 0;  ///< Rows that read other ranks' values, and those entries.
  std::vector<Message> sends, receives;      ///< In the order of the ranks.

  bool operator==(const Share&) const = default;
};

/// Of a stencil on the blocks that `make_block_stencil` gives, in time and memory that do not depend on the
/// grid's size. Empty if the grid has too few nodes to give each rank a block.
std::vector<Share> stencil_shares(Stencil stencil, int ranks);

/// Of the first `rows` rows and columns of A, in consecutive ranges as `partition_by_nonzeros` gives them.
/// Empty if there are fewer rows than ranks.
std::vector<Share> matrix_shares(const Pattern& A, LocalIndex rows, int ranks);

}  // namespace linden::bench
