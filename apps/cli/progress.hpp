#pragma once

#include <string_view>

#include "core/timer.hpp"
#include "linden/context.hpp"
#include "linden/solver.hpp"

namespace linden::cli {

/// One line on standard error that says what is going on, if that is a terminal.
class Progress {
 public:
  /// Collective.
  explicit Progress(const Context& context);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(std::string_view text);
  /// Erases the line, before other output.
  void clear();
  /// A callback that shows the iterations a few times a second; empty if there is no terminal.
  Callback callback();
  /// Likewise for any text. A text that differs from the current one only from its first digit on is rate-
  /// limited.
  std::function<void(std::string_view)> ticker();

 private:
  bool shown_here_, watched_;
  bool drawn_ = false;
  Timer since_drawn_;
};

}  // namespace linden::cli
