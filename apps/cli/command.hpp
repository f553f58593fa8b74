#pragma once

// A subcommand is one file in commands/: a class derived from Command, and a `Registered` object.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/invocation.hpp"

namespace linden::cli {

enum class Exit { done = 0, goal_missed = 1, bad_input = 2, no_resource = 3 };

/// Binds a command's own flags to its members. A name with no leading dash is an argument, which
/// is required unless the name is in brackets. `placeholder` stands for the value in the help.
class Flags {
 public:
  virtual void add(const char* name, std::string& value, const char* placeholder, const char* help) = 0;
  virtual void add(const char* name, std::optional<double>& value, const char* placeholder,
                   const char* help) = 0;
  virtual void add(const char* name, bool& value, const char* help) = 0;
  /// The first of `choices` is the default.
  virtual void choose(const char* name, std::string& value, std::vector<std::string> choices,
                      const char* help) = 0;
  /// The flags for what a matrix's file may leave open; see Invocation::reading.
  virtual void add_reading() = 0;

 protected:
  ~Flags() = default;
};

/// A flag's number, which may be written as 1e6, if it was given.
std::optional<std::int64_t> whole_number(const char* flag, std::optional<double> value, int least);

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Flags& /*flags*/) {}
  /// Runs on every rank.
  virtual Exit run(const Invocation& invocation) = 0;
};

struct CommandKind {
  const char* name;  ///< One word, or a group's and its own, such as "bench spmv".
  const char* summary;
  const char* examples;
  std::unique_ptr<Command> (*make)();
};

std::vector<CommandKind>& command_kinds();

template <class Kind>
struct Registered {
  Registered(const char* name, const char* summary, const char* examples) {
    command_kinds().push_back(
        {name, summary, examples, []() -> std::unique_ptr<Command> { return std::make_unique<Kind>(); }});
  }
};

}  // namespace linden::cli
