#include "io/scanner.hpp"

#include <fast_float/fast_float.h>

#include <cmath>
#include <regex>

#include "core/fail.hpp"

namespace linden::io {

bool Scanner::next_line() {
  while (!has_word()) {
    while (at_ != end_ && kind(*at_) != Kind::line_end) ++at_;
    if (at_ == end_) return false;
    at_ += *at_ == '\r' && at_ + 1 != end_ && at_[1] == '\n' ? 2 : 1;
    line_ = at_;
    ++lines_;
  }
  return true;
}

std::string_view Scanner::whole_line() {
  while (at_ != end_ && kind(*at_) != Kind::line_end) ++at_;
  return {line_, at_};
}

std::string_view Scanner::word(std::string_view what) {
  if (!has_word()) fail<LineError>("{} is missing", what);
  const char* begin = at_;
  while (!ends_word(at_)) ++at_;
  return {begin, at_};
}

std::string Scanner::keyword(std::string_view what) { return lower_case(word(what)); }

[[gnu::flatten]] double Scanner::real(std::string_view what) {
  skip_blanks();
  // Signs are unpredictable, so the sign is read without a branch.
  const bool negative = end_ - at_ > 1 && (at_[0] == '-') & is_digit(at_[1]);
  const char* begin = at_ + negative;
  double value = 0;
  const char* after = fast_float::from_chars(begin, end_, value).ptr;
  if (after == begin || !ends_word(after) || !std::isfinite(value)) return unusual_real(what);
  at_ = after;
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) | std::uint64_t{negative} << 63);
}

[[gnu::noinline]] double Scanner::unusual_real(std::string_view what) {
  const std::string_view text = word(what);
  return finite_number(parse_number(text), text, what);
}

std::int64_t Scanner::unusual_integer(std::string_view what) {
  const std::string_view text = word(what);
  return whole_number(parse_number(text), text, what);
}

void Scanner::refuse_extra(std::string_view expected) {
  fail<LineError>("{} follows where the line should end; expected {}", quoted(word("")), expected);
}

bool starts_like_a_number(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\"'(+-.,;$€£−");
  return first != text.npos && is_digit(text[first]);
}

bool may_mark_thousands(std::string_view text) {
  static const std::regex grouped(
      "(?:[-+]|−)?[1-9]\\d{0,2}"                     // The leading digits,
      "([,.' _]|’|\u00a0|\u202f)\\d{3}(\\1\\d{3})*"  // groups of three behind one kind of mark,
      "((?!\\1)[.,]\\d+)?");                         // and decimals behind another.
  constexpr std::size_t longest = 40;
  return text.size() <= longest && std::regex_match(text.begin(), text.end(), grouped);
}

double finite_number(std::optional<double> number, std::string_view word, std::string_view what) {
  if (!number) {
    const bool marked = word.find(',') != word.npos || may_mark_thousands(word);
    fail<LineError>("{} is {}, which is not a number{}", what, quoted(word),
                    marked ? "; write a decimal point, and no mark between thousands" : "");
  }
  if (!std::isfinite(*number)) fail<LineError>("{} is {}, which is not a finite number", what, quoted(word));
  return *number;
}

std::int64_t whole_number(std::optional<double> number, std::string_view word, std::string_view what) {
  if (!number || *number != std::floor(*number))
    fail<LineError>("{} is {}, which is not a whole number", what, quoted(word));
  if (std::abs(*number) >= 0x1p53) fail<LineError>("{} is {}, which is too large", what, quoted(word));
  return static_cast<std::int64_t>(*number);
}

std::string printable_in_quotes(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown +=
        c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return fmt::format("\"{}{}\"", shown, text.size() > longest ? "..." : "");
}

}  // namespace linden::io
