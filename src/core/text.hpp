#pragma once

// What every reader of text shares. The locale plays no part in any of it.

#include <string>
#include <string_view>

namespace linden {

inline constexpr std::string_view no_break_space = "\xc2\xa0", typographic_minus = "\xe2\x88\x92";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string lower_case(std::string_view text);

/// Without the blanks, no-break spaces and line ends at either end.
std::string_view trimmed(std::string_view text);

/// Takes the first line off `text`, and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

}  // namespace linden
