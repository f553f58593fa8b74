#pragma once

#include "cli/command.hpp"

namespace linden::cli {

struct CommandLine {
  std::unique_ptr<Command> command;  ///< With its flags filled in; null if only `help` is wanted.
  CommonFlags flags;
  std::string help;
  const char* name = "";  ///< The command's.
};

/// Throws InputError for bad usage.
CommandLine parse_command_line(int argc, const char* const* argv);

}  // namespace linden::cli
