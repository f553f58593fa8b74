#include "io/scanner.hpp"

#include <fast_float/fast_float.h>

#include <cmath>

#include "core/fail.hpp"

namespace linden::io {
namespace {

/// The forms that fast_float leaves: +1, 1.5D+01, and 1.5-100, where Fortran ran out of room.
std::optional<double> parse_unusual(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  std::string plain = lower_case(word);
  if (plain.starts_with(typographic_minus)) plain.replace(0, typographic_minus.size(), 1, '-');
  const std::size_t letter = plain.find_first_of("dq"), sign = plain.find_last_of("+-");
  if (letter != plain.npos) {
    plain[letter] = 'e';
  } else if (sign != plain.npos && sign + 4 == plain.size() && plain.find('.') < sign &&
             is_digit(plain[sign - 1])) {
    plain.insert(sign, 1, 'e');
  }
  double value = 0;
  const char* end = plain.data() + plain.size();
  return fast_float::from_chars(plain.data(), end, value).ptr == end ? std::optional(value) : std::nullopt;
}

}  // namespace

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
  // Signs follow no pattern, so this one is taken with no branch to mispredict.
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
  return finite_number(parse_unusual(text), text, what);
}

std::int64_t Scanner::unusual_integer(std::string_view what) {
  const std::string_view text = word(what);
  return whole_number(parse_number(text), text, what);
}

void Scanner::refuse_extra(std::string_view expected) {
  fail<LineError>("{} follows where the line should end; expected {}", quoted(word("")), expected);
}

std::optional<double> parse_number(std::string_view word) {
  if (word.empty()) return std::nullopt;
  double value = 0;
  const char *begin = &word.front(), *end = begin + word.size();
  return fast_float::from_chars(begin, end, value).ptr == end ? value : parse_unusual(word);
}

double finite_number(std::optional<double> number, std::string_view word, std::string_view what) {
  if (!number) {
    fail<LineError>(
        "{} is {}, which is not a number{}", what, quoted(word),
        word.find(',') == word.npos ? "" : "; write a decimal point, and no mark between thousands");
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

std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown +=
        c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return fmt::format("\"{}{}\"", shown, text.size() > longest ? "..." : "");
}

}  // namespace linden::io
