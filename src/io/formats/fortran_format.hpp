#pragma once

// Numbers in columns, as a Fortran format such as (1P5D16.8) lays them out.

#include <span>
#include <string>
#include <string_view>

namespace linden::io {

/// Faults are LineErrors.
class FortranFormat {
 public:
  FortranFormat() = default;
  /// `text` includes the parentheses.
  explicit FortranFormat(std::string_view text);

  /// Zero if no format was given.
  int per_line() const { return per_line_; }

  /// Reads a line's first numbers. Returns whether one was given a decimal point that it did not have.
  bool read(std::string_view line, std::span<double> numbers) const;

 private:
  double number(std::string_view field, bool& point_implied) const;

  std::string text_;
  int per_line_ = 0, width_ = 0, decimals_ = 0, scale_ = 0, indent_ = 0;
  bool integers_ = false;
};

}  // namespace linden::io
