#pragma once

#include <string>
#include <string_view>

#include "core/json_entry.hpp"

namespace linden::report {

/// Any value, as a person would read it. A missing one is empty, so that a page only loses a figure by it.
std::string displayed(const JsonEntry& value);

/// One HTML page that loads nothing and runs nothing. Each kind of part keeps the order in which it was
/// added. All arguments but `svg` are plain text.
class Page {
 public:
  /// Adds a headline figure, unless its value is empty.
  void add_fact(std::string_view name, std::string_view value);
  /// Adds a prominent warning.
  void add_notice(std::string_view text);
  /// Adds a figure, unless `svg` is empty.
  void add_figure(std::string_view title, std::string_view svg, std::string_view caption = "");
  /// A row for each item of `rows`, and a column for each of their members.
  void add_table(std::string_view title, const JsonEntry& rows);
  void add_listing(std::string_view title, std::string_view text, bool folded = false);

  std::string html(std::string_view title, std::string_view command_line, std::string_view verdict,
                   bool good) const;

 private:
  std::string facts_, notices_, figures_, sections_;
};

}  // namespace linden::report
