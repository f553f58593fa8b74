#pragma once

#include <string>
#include <string_view>

#include "report/value.hpp"

namespace linden::report {

/// One HTML page that loads nothing and runs nothing. Each kind of part keeps the order in which it was
/// added. All arguments but `svg` are plain text.
class Page {
 public:
  /// A headline figure. One with no value is left out.
  void add_fact(std::string_view name, std::string_view value);
  /// What no reader may miss.
  void add_notice(std::string_view text);
  /// One with no drawing is left out.
  void add_figure(std::string_view title, std::string_view svg, std::string_view caption = "");
  /// A row for each item of `rows`, and a column for each of their members.
  void add_table(std::string_view title, Value rows);
  void add_listing(std::string_view title, std::string_view text, bool folded = false);

  std::string html(std::string_view title, std::string_view command_line, std::string_view verdict,
                   bool good) const;

 private:
  std::string facts_, notices_, figures_, sections_;
};

}  // namespace linden::report
