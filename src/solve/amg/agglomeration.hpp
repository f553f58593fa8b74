#pragma once

#include "linden/types.hpp"

namespace linden {

/// How many consecutive ranks hand their nodes of a coarse level to one. A power of two.
inline int agglomeration_factor(GlobalIndex nodes, int ranks, GlobalIndex most_on_one_rank) {
  constexpr GlobalIndex fewest_per_rank =
      500;  // With fewer, a rank spends more on messages than on its rows.
  int group = 1;
  while (group < ranks && (nodes <= most_on_one_rank || nodes * group < fewest_per_rank * ranks)) group *= 2;
  return group;
}

}  // namespace linden
