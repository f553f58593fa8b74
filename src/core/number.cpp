#include "core/number.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "core/text.hpp"

namespace linden {
namespace {

std::optional<double> parse_c_notation(std::string_view word) {
  double value = 0;
  const char* begin = std::to_address(word.begin());
  const char* end = begin + word.size();
  return fast_float::from_chars(begin, end, value).ptr == end ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string in_c_notation(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  std::string plain = lower_case(word);
  std::ranges::replace(plain, 'd', 'e');
  return plain;
}

std::optional<double> parse_number(std::string_view word) {
  if (word.empty()) return std::nullopt;
  if (const std::optional<double> value = parse_c_notation(word)) return value;
  std::string plain = in_c_notation(word);
  if (plain.starts_with(typographic_minus)) plain.replace(0, typographic_minus.size(), 1, '-');
  std::ranges::replace(plain, 'q', 'e');
  const std::size_t sign = plain.find_last_of("+-");
  const bool lacks_letter =
      sign != plain.npos && sign + 4 == plain.size() && plain.find('.') < sign && is_digit(plain[sign - 1]);
  if (lacks_letter) plain.insert(sign, 1, 'e');
  return parse_c_notation(plain);
}

std::optional<double> take_number(std::string_view& expression) {
  if (expression.starts_with('+')) return std::nullopt;  // An operator.
  const std::string plain =
      in_c_notation(expression.substr(0, expression.find_first_not_of("0123456789.+-eEdD")));
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error != std::errc()) return std::nullopt;
  expression.remove_prefix(end - plain.data());
  return value;
}

}  // namespace linden
