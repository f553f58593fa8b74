#pragma once

#include <string_view>
#include <vector>

namespace linden {

/// The SIMD levels that this processor can run, best first; "portable" is always last.
std::vector<std::string_view> simd_levels();

}  // namespace linden
