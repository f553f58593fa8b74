#include "io/formats/fortran_format.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.hpp"
#include "io/scanner.hpp"

namespace linden::io {
namespace {

/// Takes the digits off the start of `text`; `otherwise` if there are none.
int take_count(std::string_view& text, int otherwise) {
  constexpr int too_large = 100000;
  if (text.empty() || !is_digit(text[0])) return otherwise;
  int count = 0;
  for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1))
    count = std::min(10 * count + (text[0] - '0'), too_large);
  return count;
}

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

}  // namespace

FortranFormat::FortranFormat(std::string_view text) : text_(text) {
  constexpr std::int64_t widest_line = 1 << 16;
  std::string plain = lower_case(text);
  std::erase(plain, ' ');
  std::string_view rest = std::string_view(plain).substr(1);
  const auto refuse = [&] {
    fail<LineError>("the Fortran format {} is not understood; expected one such as (16I5) or (1P,4E20.12)",
                    quoted(text));
  };
  std::int64_t groups = 0, repeats = 0;
  int gap = 0;  // Skipped columns in a repeated group; they count as blanks of its field.
  while (!rest.empty()) {
    if (take(rest, ",") || take(rest, ")")) continue;
    const int sign = take(rest, "-") ? -1 : 1, count = take_count(rest, 1);
    if (take(rest, "p")) {
      scale_ = sign * count;
    } else if (take(rest, "x") && indent_ + gap < widest_line) {
      (groups > 0 ? gap : indent_) += repeats > 0 && groups == 0 ? 0 : count;
    } else if (groups == 0 && repeats == 0 && take(rest, "(")) {
      groups = count;
    } else if (repeats == 0 && rest.find_first_of("iedfg") == 0) {
      integers_ = rest[0] == 'i';
      rest.remove_prefix(rest.starts_with("es") || rest.starts_with("en") ? 2 : 1);
      repeats = count;
      width_ = take_count(rest, 0);
      if (take(rest, ".")) decimals_ = take_count(rest, 0);
      if (take(rest, "e")) take_count(rest, 0);
      if (repeats == 0) refuse();
    } else {
      refuse();
    }
  }
  if (width_ == 0 || (gap > 0 && repeats > 1)) refuse();
  width_ += gap;
  repeats *= std::max<std::int64_t>(groups, 1);
  if (repeats * width_ > widest_line) refuse();
  per_line_ = static_cast<int>(repeats);
}

double FortranFormat::number(std::string_view field, bool& point_implied) const {
  field = trimmed(field);
  const auto is_sign = [](char c) { return c == '+' || c == '-'; };
  const auto starts_exponent = [&](char c) { return is_letter(c) || is_sign(c); };
  const std::size_t mantissa =
      field.empty() ? 0 : std::find_if(field.begin() + 1, field.end(), starts_exponent) - field.begin();
  const bool has_exponent = mantissa < field.size(), has_point = integers_ || field.find('.') != field.npos;
  // Blanks are ignored, the exponent's letter may be missing, and a field with none may be scaled.
  thread_local std::string plain;
  plain = field.substr(0, mantissa);
  std::erase(plain, ' ');
  if (plain.empty()) return 0;
  int exponent = has_exponent || integers_ ? 0 : -scale_;
  bool whole = true;
  if (has_exponent) {
    std::string_view rest = field.substr(mantissa);
    if (std::string_view("EeDdQq").find(rest[0]) != rest.npos) rest = trimmed(rest.substr(1));
    const int sign = take(rest, "-") ? -1 : (take(rest, "+"), 1), size = take_count(rest, -1);
    exponent = sign * size;
    whole = size >= 0 && rest.empty();
  }
  if (!has_point) exponent -= decimals_;
  if (exponent != 0) (plain += 'e') += fmt::format_int(exponent).c_str();
  const std::optional<double> parsed = whole ? parse_number(plain) : std::nullopt;
  if (integers_) return static_cast<double>(whole_number(parsed, field, "a field"));
  const double value = finite_number(parsed, field, "a field");
  point_implied |= !has_point && decimals_ > 0 && value != 0;
  return value;
}

bool FortranFormat::read(std::string_view line, std::span<double> numbers) const {
  bool point_implied = false;
  line.remove_prefix(std::min<std::size_t>(indent_, line.size()));
  // Some programs, SciPy for one, write other widths than they declare, but they keep the numbers apart.
  std::size_t words = 0;
  for (Scanner scanner(line); scanner.has_word(); ++words) scanner.word("");
  if (words == numbers.size()) {
    Scanner scanner(line);
    for (double& value : numbers) value = number(scanner.word(""), point_implied);
    return point_implied;
  }
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const std::size_t start = k * width_;
    if (start >= line.size() || trimmed(line.substr(start)).empty())
      fail<LineError>("the line ends after {} of {} numbers in the format {}", k, numbers.size(),
                      quoted(text_));
    numbers[k] = number(line.substr(start, width_), point_implied);
  }
  return point_implied;
}

}  // namespace linden::io
