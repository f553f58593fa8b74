#pragma once

// The files that `--report` and `--trace` name.

#include "cli/parser.hpp"

namespace linden::cli {

/// Runs the command, and then writes its page and its timeline, if they are wanted. A path that will not do
/// is refused first. `words` are the program's arguments, without its name. Collective.
Exit run_and_record(const CommandLine& line, const std::vector<std::string>& words);

}  // namespace linden::cli
