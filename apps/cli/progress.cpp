#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "comm/communicator.hpp"
#include "comm/where.hpp"

namespace linden::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

bool on_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) && !(kind && std::string_view(kind) == "dumb");
}

/// The usable width of the terminal: a line that wraps could not be erased.
std::size_t room() {
  winsize window{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col - 1 : 79;
}

}  // namespace

Progress::Progress(const Context& context)
    : shown_here_(context.rank() == 0 && on_terminal()), watched_(comm_of(context).any(shown_here_)) {}

void Progress::show(std::string_view text) {
  if (!shown_here_) return;
  std::fputs(fmt::format("{}{}", erase_line, text.substr(0, room())).c_str(), stderr);
  drawn_ = true;
  since_drawn_ = Timer();
}

void Progress::clear() {
  if (std::exchange(drawn_, false)) std::fputs(erase_line, stderr);
}

Callback Progress::callback() {
  if (!watched_) return {};
  return [this](int iteration, double residual) {
    if (iteration == 1 || since_drawn_.seconds() > 0.1)
      show(fmt::format("iteration {}, residual {:.1e}", iteration, residual));
    return true;
  };
}

std::function<void(std::string_view)> Progress::ticker() {
  if (!watched_) return {};
  return [this, shown = std::string()](std::string_view text) mutable {
    const std::string_view kind = text.substr(0, text.find_first_of("0123456789"));
    if (kind == shown && since_drawn_.seconds() < 0.1) return;
    shown = kind;
    show(text);
  };
}

}  // namespace linden::cli
