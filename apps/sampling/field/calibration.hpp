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
using NodeFeatures = std::array<double, wall_scales + 2>;

struct NodalVariances {
  HostVector<double> values;
  /// The largest relative error of the interpolant at the last anchors, which are the least typical nodes,
  /// before they joined it.
  double error = 0;
};

/// Computes the variances of up to `anchors_at_once` nodes.
using ExactVariances = std::function<std::vector<double>(std::span<const LocalIndex>)>;

/// Adds anchors until the error is at most `wanted_error`, or there are `most_anchors`. On a small mesh, all
/// nodes are anchors.
NodalVariances find_variances(LocalIndex nodes, double wanted_error,
                              const std::function<std::vector<NodeFeatures>()>& surroundings,
                              const ExactVariances& exact);

}  // namespace linden::sampling
