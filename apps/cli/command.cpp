#include "cli/command.hpp"

#include <cmath>

#include "core/fail.hpp"

namespace linden::cli {

std::optional<std::int64_t> whole_number(const char* flag, std::optional<double> value, int least) {
  if (!value) return std::nullopt;
  if (*value < least || *value >= 0x1p53 || *value != std::floor(*value))
    fail("{} needs a whole number from {} to 2^53, not {}", flag, least, *value);
  return static_cast<std::int64_t>(*value);
}

std::vector<CommandKind>& command_kinds() {
  static std::vector<CommandKind> kinds;
  return kinds;
}

}  // namespace linden::cli
