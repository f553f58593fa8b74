#include <chrono>
#include <csignal>
#include <cstdio>
#include <new>
#include <thread>

#include "cli/records.hpp"
#include "comm/communicator.hpp"
#include "linden/error.hpp"

namespace linden::cli {
namespace {

Exit run(const Communicator& world, int argc, const char* const* argv) {
  const CommandLine line = parse_command_line(argc, argv);
  if (line.command) return run_and_record(line, {argv + 1, argv + argc});
  if (world.rank() == 0) std::fputs(line.help.c_str(), stdout);
  return Exit::done;
}

/// Most errors reach every rank, and then the first speaks for all. A rank that is alone with its
/// error cannot know what the others are waiting for, so it ends them.
int leave(const Communicator& world, Exit exit, const char* message) {
  const int status = static_cast<int>(exit);
  constexpr std::chrono::duration<double> patience(Communicator::patience_seconds);
  if (!world.meet(patience.count())) {
    // If a lower rank is in the same plight, it speaks, and ends this one meanwhile.
    if (!world.is_first_to_fail(patience.count() / 3)) std::this_thread::sleep_for(5 * patience);
    std::fprintf(stderr, "linden: rank %d: %s\n", world.rank(), message);
    world.abort(status);
  }
  if (world.rank() == 0) std::fprintf(stderr, "linden: %s\n", message);
  return world.all_gather(status).front();
}

}  // namespace
}  // namespace linden::cli

int main(int argc, char** argv) {
  using linden::cli::Exit;
  // A write past the limit on file sizes then fails like any other, and is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  linden::Communicator world;
  try {
    world = linden::Communicator::world();
    return static_cast<int>(linden::cli::run(world, argc, argv));
  } catch (const linden::InputError& error) {
    return linden::cli::leave(world, Exit::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return linden::cli::leave(world, Exit::no_resource, "out of memory");
  } catch (const std::exception& error) {
    return linden::cli::leave(world, Exit::no_resource, error.what());
  }
}
