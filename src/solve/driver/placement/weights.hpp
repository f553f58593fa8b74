#pragma once

#include "linden/layout.hpp"
#include "solve/driver/placement/options.hpp"

namespace linden {

/// Each rank's share of the work: as given; else none for a rank whose device another has taken,
/// and for the rest the same, or their measured speed if CPU and GPU ranks work together. Collective.
std::vector<int> rank_weights(const Layout& layout, const RankOptions& options);

}  // namespace linden
