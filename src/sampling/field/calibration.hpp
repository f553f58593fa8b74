#pragma once

// The variance of a discrete field at every node. One node's costs a solve, so it is found exactly at a few
// anchors and interpolated: not in space, but between nodes whose surroundings are alike.

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "core/host_memory.hpp"
#include "linden/types.hpp"

namespace linden::sampling {

inline constexpr int wall_scales = 3, anchors_at_once = 16, most_anchors = 96;

/// Numbers of about one that decide a node's variance: the nearness of walls at several scales, the size of
/// its cells, and its own cells' share of the variance.
using Surroundings = std::array<double, wall_scales + 2>;

struct NodalVariances {
  HostVector<double> values;
  /// The worst relative miss at the last anchors, before they were used. They are the least typical nodes.
  double error = 0;
};

/// It is given up to `anchors_at_once` nodes.
using ExactVariances = std::function<std::vector<double>(std::span<const LocalIndex>)>;

/// Adds anchors until it misses by no more than `wanted_error`, or has `most_anchors`. On a small mesh, all
/// nodes are anchors.
NodalVariances find_variances(LocalIndex nodes, double wanted_error,
                              const std::function<std::vector<Surroundings>()>& surroundings,
                              const ExactVariances& exact);

}  // namespace linden::sampling
