#pragma once

#include <csignal>

namespace linden::cli {

/// While this lives, Ctrl-C, SIGTERM and SIGUSR1 only ask the command to stop. One that comes more than a
/// second after the first ends it.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  /// Any thread may ask.
  static bool requested();

 private:
  struct sigaction earlier_[3]{};
};

}  // namespace linden::cli
