// Back ends by name.

#include <array>

#include "core/fail.hpp"
#include "core/options.hpp"
#include "exec/devices.hpp"
#include "exec/emulated/emulator.hpp"
#include "exec/executor.hpp"

namespace linden {

Executor Executor::named(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "reference") return reference();
  if (name == "emulated") return emulated::make_executor(emulated::Options::from_environment());
  if (is_device_backend(name)) {
    const DeviceSource source = device_source(name);
    source.devices();  // Says why, if there are none.
    return source.open(0);
  }
  constexpr std::array<std::string_view, 7> known{"auto", "cpu",  "reference", "cuda",
                                                  "hip",  "sycl", "emulated"};
  fail("unknown back end \"{}\"{}", name, suggestion(name, known));
}

}  // namespace linden
