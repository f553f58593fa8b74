#pragma once

// What makes a coupling strong, for the set-ups on the host and on a device alike.

#include "exec/arithmetic.hpp"

namespace linden {

/// The weight of a row's largest coupling, before it is rounded down to a byte.
inline constexpr float full_weight = 255.4F;

/// A smoother alone deals with a row whose couplings add up to under a tenth of its diagonal.
LINDEN_HOST_DEVICE bool needs_no_coarse_grid(double l1_norm, double diagonal) {
  return l1_norm < 1.1 * diagonal;
}

/// A stretched element couples the weak direction with the wrong sign, here of weight `opposed`. It makes up
/// for that with couplings across its corners of half that size, which only look strong.
LINDEN_HOST_DEVICE float least_strong_weight(float threshold, float opposed) {
  const float by_threshold = 255 * threshold > 1 ? 255 * threshold : 1;
  const float by_signs = 0.6F * opposed < 128 ? 0.6F * opposed : 128;
  return by_threshold > by_signs ? by_threshold : by_signs;
}

/// Whether a coupling matters to the node at its other end too, by the two nodes' largest.
LINDEN_HOST_DEVICE bool is_mutually_strong(int weight, float own, float other, float threshold) {
  constexpr float mutual_share = 0.7F;
  return weight > 0 && other > 0 &&
         static_cast<float>(weight) * own >= 255 * mutual_share * threshold * other;
}

}  // namespace linden
