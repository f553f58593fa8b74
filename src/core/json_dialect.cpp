#include <algorithm>

#include "core/json_text.hpp"
#include "core/number.hpp"
#include "core/text.hpp"

namespace linden {
namespace {

bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '-' || c == '.'; }

/// A number or a literal.
std::string standard_word(std::string_view typed) {
  std::string word = lower_case(typed);
  if (word == "true" || word == "false" || word == "null") return word;
  if (word.find_first_not_of("0123456789+-.de") != word.npos) return std::string(typed);
  word = in_c_notation(word);
  // JSON wants a digit on both sides of the point.
  const auto digit_at = [&](std::size_t at) { return at < word.size() && is_digit(word[at]); };
  if (const std::size_t point = word.find('.'); point != word.npos) {
    const bool before = digit_at(point - 1), after = digit_at(point + 1);
    if (before != after) word.insert(point + before, 1, '0');
  }
  return word;
}

/// The length of the string that starts `text`, quotes included.
std::size_t string_length(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

/// The length of the comment or the blank that starts `text`; 0 if neither does.
std::size_t gap_length(std::string_view text) {
  if (text.starts_with("//") || text.starts_with('#')) return take_line(text).size();
  if (text.starts_with("/*")) return text.find("*/", 2) == text.npos ? 0 : text.find("*/", 2) + 2;
  return text.starts_with(no_break_space) ? no_break_space.size() : trimmed(text.substr(0, 1)).empty();
}

}  // namespace

std::string standard_json(std::string_view text) {
  std::string json;
  char previous = 0;
  std::size_t comma = std::string::npos;  // Where the last token is, if it is a comma after a value.
  while (!text.empty()) {
    if (const std::size_t gap = gap_length(text)) {
      for (std::size_t at = 0; at < gap; ++at)
        json += text[at] == '\n' || (text[at] == '\r' && !text.substr(at).starts_with("\r\n")) ? '\n' : ' ';
      text.remove_prefix(gap);
      continue;
    }
    const char first = text[0];
    if ((first == '}' || first == ']') && comma != std::string::npos) json[comma] = ' ';
    comma = first == ',' && previous != '{' && previous != '[' ? json.size() : std::string::npos;
    previous = first;
    std::size_t length = std::find_if_not(text.begin(), text.end(), is_in_word) - text.begin();
    if (length > 0) {
      json += standard_word(text.substr(0, length));
    } else {
      length = first == '"' ? string_length(text) : text.starts_with("/*") ? text.size() : 1;
      json += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return json;
}

}  // namespace linden
