#pragma once

// Numbers as people and Fortran programs write them. The locale plays no part.

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace linden {

/// A number as C writes it: in lower case, with no leading +, and with e for Fortran's exponent letter D.
std::string in_c_notation(std::string_view word);

/// All of `word` as a number, which may be infinite or NaN. Also reads the typographic minus, the exponent
/// letter Q, and 1.5-100, where Fortran ran out of room for the letter.
std::optional<double> parse_number(std::string_view word);

/// Takes the number off the start of an expression, in which 1.5-100 is a difference. Nothing if there is
/// none, or if a double cannot hold it.
std::optional<double> take_number(std::string_view& expression);

/// Reads two integers with one of `separators` between them, such as 32x24. Returns whether that is all of
/// `text`.
template <class First, class Second>
bool parse_pair(std::string_view text, std::string_view separators, First& first, Second& second) {
  const auto parse = [](std::string_view word, auto& value) {
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    return error == std::errc() && end == word.end();
  };
  const std::size_t at = text.find_first_of(separators);
  return at != text.npos && parse(text.substr(0, at), first) && parse(text.substr(at + 1), second);
}

}  // namespace linden
