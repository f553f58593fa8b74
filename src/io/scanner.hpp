#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "core/number.hpp"
#include "core/text.hpp"
#include "linden/error.hpp"

namespace linden::io {

/// A fault on the line that a Scanner is at. TextReader adds the file and the line.
class LineError : public InputError {
 public:
  using InputError::InputError;
};

/// Reads words and numbers from whole lines of text, and forgives what editors and other programs
/// do: any line ends, tabs, blank lines, comments, a leading +, Fortran's exponents. The locale
/// plays no part.
class Scanner {
 public:
  /// The rest of a line after `comment` is skipped.
  explicit Scanner(std::string_view text, char comment = '\n')
      : line_(text.data()), at_(line_), end_(text.data() + text.size()), comment_(comment) {}

  /// From the start or the end of a line, moves to the next word. False if there is none.
  bool next_line();
  /// Whether the current line has another word.
  bool has_word() {
    skip_blanks();
    return at_ != end_ && kind(*at_) != Kind::line_end && *at_ != comment_;
  }
  /// Refuses any further word on the line; `expected` says what a line holds.
  void finish_line(std::string_view expected) {
    if (has_word()) refuse_extra(expected);
  }

  /// All of the current line, with its blanks and its comment. Moves to its end.
  std::string_view whole_line();

  /// In these, `what` names the word in errors.
  std::string_view word(std::string_view what);
  /// In lower case.
  std::string keyword(std::string_view what);
  /// A finite number.
  double real(std::string_view what);
  /// Also one written as a real number, such as 1.000e+03.
  std::int64_t integer(std::string_view what) {
    skip_blanks();
    // Eight characters at once, with no branch on how many are digits.
    constexpr std::uint64_t each = 0x0101010101010101;
    std::uint64_t digits = 0;
    if (std::endian::native != std::endian::little || end_ - at_ < 8) return unusual_integer(what);
    std::memcpy(&digits, at_, 8);
    digits ^= '0' * each;
    const int count = std::countr_zero((digits | (digits + 6 * each)) & 0xf0 * each) / 8;
    if (count == 0) return unusual_integer(what);
    digits <<= 64 - 8 * count;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    digits = (digits * 10000 + (digits >> 32)) & 0xffffffff;
    if (!ends_word(at_ + count)) return unusual_integer(what);
    at_ += count;
    return static_cast<std::int64_t>(digits);
  }

  /// How many line ends have been passed.
  std::int64_t lines_passed() const { return lines_; }

 private:
  enum class Kind : char { other, blank, line_end };
  static constexpr std::array<Kind, 256> kinds = [] {
    std::array<Kind, 256> table{};
    // DOS ends a file with 0x1a, and the last two make a no-break space.
    for (const int blank : {0x20, 0x09, 0x0b, 0x0c, 0x1a, 0xc2, 0xa0}) table[blank] = Kind::blank;
    table['\n'] = table['\r'] = Kind::line_end;
    return table;
  }();
  static Kind kind(char c) { return kinds[static_cast<unsigned char>(c)]; }

  bool ends_word(const char* p) const { return p == end_ || kind(*p) != Kind::other || *p == comment_; }
  void skip_blanks() {
    while (at_ != end_ && kind(*at_) == Kind::blank) ++at_;
  }
  double unusual_real(std::string_view what);
  std::int64_t unusual_integer(std::string_view what);
  [[noreturn]] void refuse_extra(std::string_view expected);

  const char *line_, *at_, *end_;
  char comment_;
  std::int64_t lines_ = 0;
};

/// Whether a digit comes first, but for signs, currencies and punctuation.
bool starts_like_a_number(std::string_view text);
/// Whether the text could be one number with marks between thousands, as 4,000 or 1.234,5 or 12'500.
bool may_mark_thousands(std::string_view text);

/// These two check what `word` was parsed as, and throw LineErrors in which `what` names it.
double finite_number(std::optional<double> number, std::string_view word, std::string_view what);
std::int64_t whole_number(std::optional<double> number, std::string_view word, std::string_view what);

/// Text from a file, shortened and made safe to print.
std::string printable_in_quotes(std::string_view text);
/// An object, so that a std::string argument does not find std::quoted in its place.
inline constexpr auto quoted = printable_in_quotes;

using linden::lower_case;

}  // namespace linden::io
