// Back ends by name.

#include <array>

#include "core/fail.hpp"
#include "core/options.hpp"
#include "exec/executor.hpp"

namespace linden {

Executor Executor::named(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "reference") return reference();
  constexpr std::array<std::string_view, 3> known{"auto", "cpu", "reference"};
  fail("unknown back end \"{}\"{}", name, suggestion(name, known));
}

}  // namespace linden
