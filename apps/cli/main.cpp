#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <limits>
#include <new>
#include <thread>

#include "cli/interruption.hpp"
#include "cli/records.hpp"
#include "comm/communicator.hpp"
#include "core/out_of_memory.hpp"
#include "io/drafts.hpp"
#include "linden/error.hpp"

namespace linden::cli {
namespace {

/// Help and the version are given even where the launcher's ranks cannot be joined.
Communicator world_for(int argc, const char* const* argv) {
  try {
    return Communicator::world();
  } catch (const ResourceError&) {
    if (parse_command_line(argc, argv).command) throw;
    return {};
  }
}

Exit run(const Communicator& world, int argc, const char* const* argv) {
  const CommandLine line = parse_command_line(argc, argv);
  if (line.command) return run_and_record(line, {argv + 1, argv + argc});
  if (world.rank() == 0) std::fputs(line.help.c_str(), stdout);
  return Exit::done;
}

/// Every rank ends here, with a `message` if it has failed, and the lowest such rank speaks for all. A rank
/// that fails alone cannot know which collective the others are waiting in, so it aborts them.
int leave(const Communicator& world, Exit exit, const char* message = nullptr) {
  const int status = static_cast<int>(exit);
  constexpr std::chrono::duration<double> patience(Communicator::patience_seconds);
  if (!world.meet(message ? patience.count() : std::numeric_limits<double>::infinity())) {
    // If another rank reports, it aborts this one during the sleep.
    if (!world.is_first_to_fail(patience.count() / 3)) std::this_thread::sleep_for(5 * patience);
    std::fprintf(stderr, "linden: rank %d: %s\n", world.rank(), message);
    world.abort(status);
  }
  const int first = world.min(message ? world.rank() : world.size());
  if (first == world.size()) return status;
  if (world.rank() == first) std::fprintf(stderr, "linden: %s\n", message);
  return world.max(world.rank() == first ? status : 0);
}

/// An allocation may fail where no exception can leave, as in a destructor. That may be on any thread, so MPI
/// is not called; the launcher ends the other ranks.
void exit_if_memory_ends_the_program() {
  static const std::terminate_handler usual = std::set_terminate([] {
    const auto end = [] {
      std::fputs("linden: out of memory\n", stderr);
      io::remove_drafts();
      std::_Exit(static_cast<int>(Exit::no_resource));
    };
    try {
      if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
    } catch (const std::bad_alloc&) {
      end();
    } catch (const OutOfMemory&) {
      end();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the usual handler names it.
    }
    usual();
  });
}

}  // namespace
}  // namespace linden::cli

int main(int argc, char** argv) {
  using linden::cli::Exit;
  // A write past the limit on file sizes then fails like any other, and is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  linden::cli::remove_drafts_on_signals();
  linden::cli::exit_if_memory_ends_the_program();
  linden::Communicator world;
  try {
    world = linden::cli::world_for(argc, argv);
    return linden::cli::leave(world, linden::cli::run(world, argc, argv));
  } catch (const linden::InputError& error) {
    return linden::cli::leave(world, Exit::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return linden::cli::leave(world, Exit::no_resource, "out of memory");
  } catch (const std::exception& error) {
    return linden::cli::leave(world, Exit::no_resource, error.what());
  }
}
