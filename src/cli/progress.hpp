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
  /// Makes room for other output.
  void clear();
  /// Shows the iterations, a few times a second. Empty, and so free, if nobody watches.
  Callback callback();
  /// Likewise for any text. One that starts as the line on show does, up to a digit, waits for its turn.
  std::function<void(std::string_view)> ticker();

 private:
  bool shown_here_, watched_;
  bool drawn_ = false;
  Timer since_drawn_;
};

}  // namespace linden::cli
