#pragma once

#include <optional>

#include "cli/invocation.hpp"

namespace linden::cli {

/// A case file with each `--set`, and `--tolerance`, on top. Collective.
Json case_as_invoked(const Invocation& invocation, const std::string& path, std::optional<double> tolerance);

}  // namespace linden::cli
