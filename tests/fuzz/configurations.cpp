// JSON, Ginkgo's JSON, key = value lines, and HPL.dat.

#include <cstdlib>

#include "cli/configuration.hpp"
#include "core/text.hpp"
#include "harness.hpp"
#include "io/source.hpp"
#include "linpack/hpl_dat.hpp"
#include "solve/config/options.hpp"

void linden::fuzz::try_input(std::string_view bytes, const std::string& path) {
  if (bytes.starts_with("HPL")) {
    dense::HplDat::parse(bytes, "HPL.dat").require_ranks(4, "HPL.dat");
    return;
  }
  may_refuse([&] {
    // Whatever was read can be written as standard JSON, and that reads back the same.
    const std::string written = Json::parse(bytes).dump();
    try {
      if (Json::parse(written).dump() != written) std::abort();
    } catch (const InputError&) {
      std::abort();
    }
  });
  // That key names another file, and the fuzzer is to open none but its own.
  if (lower_case(io::read_small_file(Communicator(), path)).find("ginkgoconfigfile") != std::string::npos)
    return;
  read_options<SolverOptions>(cli::read_configuration(Communicator(), path).options);
}
