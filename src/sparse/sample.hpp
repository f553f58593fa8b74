#pragma once

#include <algorithm>

#include "core/hash.hpp"
#include "linden/types.hpp"

namespace linden {

/// Calls `visit` with up to `samples` of [0, count), one from each stretch so that no period hides.
template <class Visit>
void sample(LocalIndex count, LocalIndex samples, const Visit& visit) {
  samples = std::min(samples, count);
  for (LocalIndex k = 0; k < samples; ++k) visit(static_cast<LocalIndex>((k + noise(k)) * count / samples));
}

}  // namespace linden
