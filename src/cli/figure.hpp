#pragma once

#include <fmt/core.h>

#include <string>

namespace linden::cli {

/// At least three digits, and no exponent for a large number.
inline std::string figure(double value) {
  return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

}  // namespace linden::cli
