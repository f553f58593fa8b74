#include <fmt/core.h>

#include <array>
#include <ostream>

#include "linden/solver.hpp"

namespace linden {

std::string_view to_string(Status status) {
  constexpr std::array<std::string_view, 7> names{"converged", "max_iterations", "stagnated", "breakdown",
                                                  "diverged",  "singular",       "stopped"};
  return names.at(static_cast<std::size_t>(status));
}

std::ostream& operator<<(std::ostream& out, const Result& result) {
  out << fmt::format("{} after {} iteration{} of {}, residual {:.2e}", to_string(result.status),
                     result.iterations, result.iterations == 1 ? "" : "s", result.method, result.residual);
  return result.message.empty() ? out : out << ": " << result.message;
}

}  // namespace linden
