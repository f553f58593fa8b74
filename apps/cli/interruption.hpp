#pragma once

#include <csignal>

namespace linden::cli {

/// From now on, a signal that ends the process first removes the files that are half written.
void remove_drafts_on_signals();

/// While this object lives, Ctrl-C, SIGTERM and SIGUSR1 only ask the command to stop. A second signal, more
/// than a second after the first, ends the process.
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
