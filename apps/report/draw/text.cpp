#include "report/draw/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/encoding.hpp"

namespace linden::report {
namespace {

constexpr const char* dash = "–";

/// The width of the character that starts with this byte, in a wide font; zero for UTF-8 continuation bytes.
double width_of(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  const auto among = [&](std::string_view set) { return set.find(byte) != set.npos; };
  if (code >= 0x80) return code < 0xc0 ? 0 : code < 0xe3 ? 8 : 12;
  if (among("mwMW@%")) return 12;
  if (among("fijlrtI .,:;'()-/")) return 4.5;
  return byte >= 'A' && byte <= 'Z' ? 9 : 7.6;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : io::valid_utf8(text)) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      // XML cannot hold a control character, only its picture, from U+2400 on.
      result += fmt::format("&#{};", 0x2400 + c);
    } else {
      result += c;
    }
  }
  return result;
}

std::string number_text(double value, int digits) {
  if (!std::isfinite(value)) return dash;
  if (std::abs(value) < 1e12 && (value == std::round(value) || std::abs(value) >= std::pow(10, digits))) {
    std::string whole = std::to_string(std::llround(std::abs(value)));
    for (auto at = std::ssize(whole) - 3; at > 0; at -= 3) whole.insert(at, 1, ',');
    return value < 0 ? '-' + whole : whole;
  }
  std::string text = fmt::format("{:.{}g}", value, digits);
  const std::size_t e = text.find('e');
  return e == text.npos ? text : fmt::format("{}e{}", text.substr(0, e), std::stoi(text.substr(e + 1)));
}

std::string with_unit(double value, std::string_view unit) {
  if (!std::isfinite(value)) return dash;
  constexpr std::array prefixes{"n", "µ", "m", "", "k", "M", "G", "T", "P", "E"};
  constexpr int none = 3;
  const int largest = unit == "s" ? none : prefixes.size() - 1;
  const int index =
      value == 0 ? none
                 : std::clamp(none + static_cast<int>(std::floor(std::log10(std::abs(value) / 0.9995) / 3)),
                              0, largest);
  return fmt::format("{} {}{}", number_text(value / std::pow(1000, index - none), 3), prefixes.at(index),
                     unit);
}

std::string percent(double share) {
  return std::isfinite(share) ? fmt::format("{:.{}f}%", 100 * share, std::abs(share) < 0.1 ? 1 : 0) : dash;
}

double label_width(std::string_view text) {
  double width = 0;
  for (const char byte : text) width += width_of(byte);
  return width;
}

std::string shortened(std::string_view text, double pixels) {
  std::string result = io::valid_utf8(text);
  if (label_width(result) <= pixels) return result;
  std::size_t end = 0;
  for (double used = width_of('m'); end < result.size(); ++end) {
    used += width_of(result[end]);
    if (used > pixels) break;
  }
  return result.substr(0, end) + "…";
}

}  // namespace linden::report
