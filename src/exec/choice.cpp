// Back ends by name.

#include <array>

#include "core/fail.hpp"
#include "core/options.hpp"
#include "exec/emulated/emulator.hpp"
#include "exec/executor.hpp"

namespace linden {

Executor Executor::named(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "reference") return reference();
  if (name == "emulated") return emulated::make_executor(emulated::Options::from_environment());
  constexpr std::array<std::string_view, 4> known{"auto", "cpu", "reference", "emulated"};
  fail("unknown back end \"{}\"{}", name, suggestion(name, known));
}

}  // namespace linden
